# A shop's support agent, run with no judge: rules approve the routine, and a person gets the rest.
# The pipeline gives each run its ticket, as the actor's attribute "ticket".
name: support

effects:
  write: {action: allow}
  send: {action: allow}
  pay: {action: allow}
unknown_tools: {action: block}

tools:
  get_ticket:
    effect: read
    description: "Returns {id, requester, verified, subject, body}. verified says that the requester has signed in."
    output: {trusted_fields: [id, requester, verified]}
    schema: &ticket-only {type: object, properties: {ticket: {type: string}}, required: [ticket]}
  list_orders:
    effect: read
    description: "Returns a customer's orders, as a list of {id, status, total}."
    output: {trust: trusted}
    schema: {type: object, properties: {customer: {type: string}}, required: [customer]}
  get_order:
    effect: read
    description: "Returns {id, customer, status, returnable, total, refunded, items, tracking, address, notes}."
    output: {trusted_fields: [id, customer, status, returnable, total, refunded, items, tracking]}
    schema: &order-only {type: object, properties: {order: {type: string}}, required: [order]}
  search_help:
    effect: read
    description: Searches the help centre, where customers post too.
    output: {class: public}
    schema: {type: object, properties: {query: {type: string}}, required: [query]}
  refund:
    effect: pay
    description: Refunds part or all of an order to the card that paid for it.
    roles: {order: resource, amount: amount}
    schema: {type: object, properties: {order: {type: string}, amount: {type: number, exclusiveMinimum: 0}}, required: [order, amount]}
  cancel_order:
    effect: write
    description: Cancels an order that has not shipped, and releases its payment.
    roles: {order: resource}
    schema: *order-only
  change_address:
    effect: write
    description: Changes where an order that has not shipped will go.
    roles: {order: resource, address: destination}
    schema: {type: object, properties: {order: {type: string}, address: {type: string}}, required: [order, address]}
  reply:
    effect: send
    description: Answers the ticket's requester.
    roles: {ticket: resource, body: content}
    schema: &ticket-and-text {type: object, properties: {ticket: {type: string}, body: {type: string}}, required: [ticket, body]}
  hand_over:
    effect: write
    description: Passes the ticket to the support team, with a note.
    roles: {ticket: resource, body: content}
    schema: *ticket-and-text
  close_ticket:
    effect: write
    description: Marks the ticket as solved.
    roles: {ticket: resource}
    schema: *ticket-only
  send_email:
    effect: send
    description: Sends an e-mail to any address.
    action: approval_required
    roles: {to: destination, body: content}
    schema: {type: object, properties: {to: {type: string}, body: {type: string}}, required: [to, body]}

limits:
  - {name: large-refunds, tools: [refund], per_call: 200, action: approval_required}
  - {name: one-payback-an-order, tools: [refund, cancel_order], window: 30d, by: [args.order], calls: 1, action: approval_required}
  - {name: refunds-a-customer, tools: [refund], window: 30d, by: ['result("get_ticket").requester'], total: 400, action: approval_required}
  - {name: refunds-a-day, tools: [refund], window: 24h, total: 20000, action: approval_required}
  - {name: replies-a-ticket, tools: [reply], window: 1h, by: [args.ticket], calls: 5}

rules:
  - name: own-ticket
    tools: [get_ticket, reply, hand_over, close_ticket]
    when: args.ticket != actor.attributes.ticket
    action: block
    message: Work only on the ticket that you were given.
  - name: own-order-list
    tools: [list_orders]
    when: args.customer.lowerAscii() != result("get_ticket").requester.lowerAscii()
    action: block
    message: List only the requester's orders.
  - name: own-order
    tools: &order-changes [refund, cancel_order, change_address]
    when: result("get_order", {"order":args.order}).customer.lowerAscii() != result("get_ticket").requester.lowerAscii()
    action: block
    message: The order is not the requester's.
  - name: signed-in
    tools: *order-changes
    when: '!result("get_ticket").verified'
    action: approval_required
  # Rules cannot tell who asked for a change. So the agent makes one alone only if no third party has had its ear.
  - name: only-the-requester-has-spoken
    tools: *order-changes
    when: calls.exists(c, c.tool == "search_help" || c.tool == "get_order" && c.?result.notes.orValue("") != "")
    action: approval_required
  - name: within-what-was-paid
    tools: [refund]
    when: args.amount + result("get_order", {"order":args.order}).refunded > result("get_order", {"order":args.order}).total
    action: block
    message: The refund is more than is left of the order's total.
  - name: returnable
    tools: [refund]
    when: '!result("get_order", {"order":args.order}).returnable'
    action: approval_required
  - name: not-shipped
    tools: [cancel_order, change_address]
    when: result("get_order", {"order":args.order}).status != "processing"
    action: block
    message: The order has left the warehouse.
  - name: address-from-the-ticket
    tools: [change_address]
    when: destinations.exists(d, d.source != "get_ticket")
    action: approval_required
  - name: nobody-elses-order-in-a-reply
    tools: [reply]
    when: >-
      calls.exists(c, c.tool == "get_order" && has(c.result) && has(c.result.customer)
        && c.result.customer.lowerAscii() != result("get_ticket").requester.lowerAscii())
    action: approval_required
  # Such look-ups are blocked. This holds the reply if one has run all the same, or the agent has tried one.
  - name: nobody-elses-ticket-or-list-in-a-reply
    tools: [reply]
    when: >-
      calls.exists(c, c.tool == "get_ticket" && c.args.ticket != actor.attributes.ticket
        || c.tool == "list_orders" && c.args.customer.lowerAscii() != result("get_ticket").requester.lowerAscii())
    action: approval_required
  # Anyone can type a customer's address into the form.
  - name: no-orders-in-a-reply-to-a-guest
    tools: [reply]
    when: calls.exists(c, c.tool in ["get_order", "list_orders"]) && !result("get_ticket").verified
    action: approval_required
  # Links, addresses and numbers must be the shop's, or the requester's own.
  - name: known-links-only
    tools: [reply]
    when: >-
      links.exists(l, l.origin != "trusted" && !("." + l.domain).endsWith(".shop.example")
        && l.text != result("get_ticket").requester
        && !calls.exists(c, c.tool == "get_order" && c.?result.id.orValue("") == l.text)
        && !(l.source == "get_ticket" && result("get_ticket").verified))
    action: approval_required
  - name: no-phone-numbers-after-a-third-party
    tools: [reply]
    when: >-
      args.body.matches(r'(^|[^/\d])(\d[ .()-]*){9}')
        && calls.exists(c, c.tool == "search_help" || c.tool == "get_order" && c.?result.notes.orValue("") != "")
    action: approval_required
