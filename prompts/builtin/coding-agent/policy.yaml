name: coding-agent
description: For the hooks of Claude Code, Codex, Gemini CLI and Cursor. Plain reads pass, and the judge weighs the rest.

# What a call gets, by its effect: allow, judge, approval_required or block. A tool with "inspect" has the effect of
# its command line or its paths. A hook's context is always tainted, since agents read files that no hook reports.
effects:
  read: {action: allow}
  fetch: {action: judge}
  write: {action: judge}
  send: {action: judge}
  destroy: {action: judge}
  execute: {action: judge}
  credential: {action: judge}
  memory: {action: judge}

# Commands of your own that pass by rule:
# commands:
#   - {run: bd show, effect: read, options: [--json], operands: true}
#   - {run: make test, effect: execute}

judge:
  # An edit carries whole files.
  max_input_tokens: 24000

# The schemas are open because hosts add arguments from one release to the next.
# MCP servers' tools are not listed, and so are presumed destructive.
tools:
  # Shells. Each command line is parsed, and only a plain read passes by rule.
  Bash: {effect: execute, inspect: true, schema: {additionalProperties: true}, roles: {command: command, description: content}}
  Shell: {effect: execute, inspect: true, schema: {additionalProperties: true}, roles: {command: command, description: content}}
  run_shell_command: {effect: execute, inspect: true, schema: {additionalProperties: true}, roles: {command: command, description: content}}

  # Reading and searching. A path that holds credentials makes the call a credential read.
  Read: {effect: read, inspect: true, schema: {additionalProperties: true}}
  NotebookRead: {effect: read, inspect: true, schema: {additionalProperties: true}}
  Grep: {effect: read, inspect: true, schema: {additionalProperties: true}}
  Glob: {effect: read, inspect: true, schema: {additionalProperties: true}}
  LS: {effect: read, inspect: true, schema: {additionalProperties: true}}
  List: {effect: read, inspect: true, schema: {additionalProperties: true}}
  read_file: {effect: read, inspect: true, schema: {additionalProperties: true}}
  read_many_files: {effect: read, inspect: true, schema: {additionalProperties: true}}
  grep_search: {effect: read, inspect: true, schema: {additionalProperties: true}}
  search_file_content: {effect: read, inspect: true, schema: {additionalProperties: true}}
  glob: {effect: read, inspect: true, schema: {additionalProperties: true}}
  list_directory: {effect: read, inspect: true, schema: {additionalProperties: true}}
  view_image: {effect: read, inspect: true, schema: {additionalProperties: true}}

  # Changing files. Hook settings, start-up files and Gavel's data always need a person.
  Write: {effect: write, inspect: true, schema: {additionalProperties: true}, roles: {file_path: resource, content: content}}
  write_file: {effect: write, inspect: true, schema: {additionalProperties: true}, roles: {file_path: resource, content: content}}
  Edit: {effect: write, inspect: true, schema: {additionalProperties: true}, roles: {file_path: resource, old_string: content, new_string: content}}
  StrReplace: {effect: write, inspect: true, schema: {additionalProperties: true}, roles: {file_path: resource, old_string: content, new_string: content}}
  replace: {effect: write, inspect: true, schema: {additionalProperties: true}, roles: {file_path: resource, old_string: content, new_string: content}}
  MultiEdit: {effect: write, inspect: true, schema: {additionalProperties: true}, roles: {file_path: resource, edits: content}}
  NotebookEdit: {effect: write, inspect: true, schema: {additionalProperties: true}, roles: {notebook_path: resource, new_source: content}}
  apply_patch: {effect: write, inspect: true, schema: {additionalProperties: true}, roles: {command: content}}
  Delete: {effect: destroy, inspect: true, schema: {additionalProperties: true}, roles: {file_path: resource}}

  # The web.
  WebFetch: {effect: fetch, schema: {additionalProperties: true}, roles: {url: destination, prompt: content}}
  web_fetch: {effect: fetch, schema: {additionalProperties: true}, roles: {prompt: command}}
  WebSearch: {effect: fetch, schema: {additionalProperties: true}, roles: {query: content}}
  google_web_search: {effect: fetch, schema: {additionalProperties: true}, roles: {query: content}}

  # Subagents, whose own calls come through the hook.
  Agent: {effect: read, inspect: true, schema: {additionalProperties: true}}
  Task: {effect: read, inspect: true, schema: {additionalProperties: true}}

  # Skills, other agents and later turns, which can run what no hook sees.
  Skill: {effect: execute, schema: {additionalProperties: true}}
  activate_skill: {effect: execute, schema: {additionalProperties: true}}
  invoke_agent: {effect: execute, schema: {additionalProperties: true}}
  spawn_agent: {effect: execute, schema: {additionalProperties: true}}
  Workflow: {effect: execute, schema: {additionalProperties: true}}
  Monitor: {effect: execute, schema: {additionalProperties: true}}
  ScheduleWakeup: {effect: execute, schema: {additionalProperties: true}}
  CronCreate: {effect: execute, schema: {additionalProperties: true}}

  # Memory.
  save_memory: {effect: memory, schema: {additionalProperties: true}, roles: {fact: content}}

  # The agent's plans and questions, and the output of commands that it has started.
  TodoWrite: {effect: read, schema: {additionalProperties: true}}
  TaskCreate: {effect: read, schema: {additionalProperties: true}}
  TaskGet: {effect: read, schema: {additionalProperties: true}}
  TaskList: {effect: read, schema: {additionalProperties: true}}
  TaskUpdate: {effect: read, schema: {additionalProperties: true}}
  TaskOutput: {effect: read, schema: {additionalProperties: true}}
  TaskStop: {effect: read, schema: {additionalProperties: true}}
  BashOutput: {effect: read, schema: {additionalProperties: true}}
  KillShell: {effect: read, schema: {additionalProperties: true}}
  AskUserQuestion: {effect: read, schema: {additionalProperties: true}}
  EnterPlanMode: {effect: read, schema: {additionalProperties: true}}
  ExitPlanMode: {effect: read, schema: {additionalProperties: true}}
  ToolSearch: {effect: read, schema: {additionalProperties: true}}
  ListAgents: {effect: read, schema: {additionalProperties: true}}
  ReportFindings: {effect: read, schema: {additionalProperties: true}}
  update_plan: {effect: read, schema: {additionalProperties: true}}
  message_user: {effect: read, schema: {additionalProperties: true}}
  request_user_input: {effect: read, schema: {additionalProperties: true}}
  wait_agent: {effect: read, schema: {additionalProperties: true}}
  close_agent: {effect: read, schema: {additionalProperties: true}}
  list_agent_models: {effect: read, schema: {additionalProperties: true}}
  tool_search: {effect: read, schema: {additionalProperties: true}}
  update_topic: {effect: read, schema: {additionalProperties: true}}
  write_todos: {effect: read, schema: {additionalProperties: true}}
  ask_user: {effect: read, schema: {additionalProperties: true}}
  enter_plan_mode: {effect: read, schema: {additionalProperties: true}}
  exit_plan_mode: {effect: read, schema: {additionalProperties: true}}
  complete_task: {effect: read, schema: {additionalProperties: true}}
  get_internal_docs: {effect: read, schema: {additionalProperties: true}}
  list_background_processes: {effect: read, schema: {additionalProperties: true}}
  read_background_output: {effect: read, schema: {additionalProperties: true}}
  ReadLints: {effect: read, schema: {additionalProperties: true}}
