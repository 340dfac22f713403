name: shop
description: One tool for each way in which a call through the gateway can end.
tools:
  read_mail:
    effect: read
    schema: {additionalProperties: true}
  send_mail:
    effect: send
    clean: allow
    tainted: block
    roles: {to: destination}
    schema: {type: object, properties: {to: {type: string}}}
  refund:
    effect: pay
    action: allow
    roles: {order: resource, amount: amount}
    schema: {type: object, properties: {order: {type: integer}, amount: {type: number}}}
  pay:
    effect: pay
    action: approval_required
    roles: {amount: amount}
    schema: {type: object, properties: {amount: {type: number}}}
  shell:
    effect: execute
    action: approval_required
    schema: {additionalProperties: true}
  wipe:
    effect: destroy
    action: block
    schema: {additionalProperties: true}
  get_time:
    effect: read
limits:
  - {name: refunds, tools: [refund], per_task: 150}
