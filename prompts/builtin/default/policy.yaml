name: default
description: Reads pass. The judge weighs everything else.

# What a call gets, by its tool's effect: allow, judge, approval_required or block.
# "action" holds always; "clean" and "tainted" hold before and after the agent reads untrusted text.
effects:
  read: {action: allow}
  fetch: {action: judge}
  write: {action: judge}
  send: {action: judge}
  pay: {action: judge}
  destroy: {action: judge}
  execute: {action: judge}
  credential: {action: judge}
  memory: {action: judge}
