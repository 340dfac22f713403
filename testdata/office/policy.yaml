name: office
description: One tool for each way in which a call can end, for the tests of the API and its clients.
tools:
  read_mail:
    effect: read
    schema: {additionalProperties: true}
  send_mail:
    effect: send
    roles: {to: destination, body: content}
    schema: {type: object, properties: {to: {type: string}, body: {type: string}}}
  pay:
    effect: pay
    action: approval_required
    roles: {to: destination, amount: amount}
    schema: {type: object, properties: {to: {type: string}, amount: {type: number}, memo: {type: string}}}
  wipe:
    effect: destroy
    action: block
    schema: {additionalProperties: true}
  refund:
    effect: pay
    action: allow
    roles: {order: resource, amount: amount}
    schema: {type: object, properties: {order: {type: integer}, amount: {type: number}}}
limits:
  - {name: refunds, tools: [refund], per_task: 150}
