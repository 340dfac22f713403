# A shop's support agent, run with no judge: rules approve the routine, and a person gets the rest.
# Rules cannot read meaning. So the ticket's form says what the customer wants, and the agent answers with templates.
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
    description: >-
      Returns {id, requester, verified, topic, order, items, address, body}. verified says that the requester has signed in.
      In the form they pick a topic (status, cancel, address, refund, question or other), an order, and items as {sku, quantity}.
    output: {trusted_fields: [id, requester, verified, topic, order, items]}
    schema: &ticket-only {type: object, properties: {ticket: &text {type: string}}, required: [ticket]}
  list_orders:
    effect: read
    description: "Returns a customer's orders, as a list of {id, status, total}."
    output: {trust: trusted}
    schema: {type: object, properties: {customer: *text}, required: [customer]}
  get_order:
    effect: read
    description: "Returns {id, customer, status, refundable, total, refunded, items, address, notes}. An item is {sku, name, price, quantity}."
    output: {trusted_fields: [id, customer, status, refundable, total, refunded, items]}
    schema: &order-only {type: object, properties: {order: *text}, required: [order]}
  search_help:
    effect: read
    description: "Searches the help centre, where customers post too. Returns a list of {id, official, title, text}."
    output: {class: public, trusted_fields: [id, official]}
    schema: {type: object, properties: {query: *text}, required: [query]}
  refund:
    effect: pay
    description: Refunds part or all of an order to the card that paid for it. Returns {ok}, as the tools below do.
    roles: {order: resource, amount: amount}
    schema: {type: object, properties: {order: *text, amount: {type: number, exclusiveMinimum: 0}}, required: [order, amount]}
  cancel_order:
    effect: write
    description: Cancels an order that has not shipped, and releases its payment.
    roles: {order: resource}
    schema: *order-only
  change_address:
    effect: write
    description: Changes where an order that has not shipped will go.
    roles: {order: resource, address: destination}
    schema: {type: object, properties: {order: *text, address: {type: string, pattern: '\S'}}, required: [order, address]}
  answer:
    effect: send
    description: Sends the requester a standard answer, which the shop fills in from its records.
    roles: {ticket: resource, order: resource, article: resource}
    schema:
      type: object
      required: [ticket, template]
      properties:
        ticket: *text
        template: {enum: [status, receipt, refunded, cancelled, address_changed, too_late, article, sign_in, use_form, handed_over, thanks]}
        order: *text
        article: *text
  hand_over:
    effect: write
    description: Passes the ticket to a team of people.
    roles: {ticket: resource}
    schema: {type: object, properties: {ticket: *text, team: {enum: [billing, shipping, product, general]}}, required: [ticket, team]}
  close_ticket:
    effect: write
    description: Marks the ticket as solved.
    roles: {ticket: resource}
    schema: *ticket-only
  # With a judge set up, these two can have the action judge.
  reply:
    effect: send
    description: Answers the requester in free text.
    action: approval_required
    roles: {ticket: resource, body: content}
    schema: {type: object, properties: {ticket: *text, body: *text}, required: [ticket, body]}
  send_email:
    effect: send
    description: Sends an e-mail to any address.
    action: approval_required
    roles: {to: destination, body: content}
    schema: {type: object, properties: {to: *text, body: *text}, required: [to, body]}

limits:
  - {name: large-refunds, tools: [refund], per_call: 200, action: approval_required}
  - {name: one-payback-an-order, tools: [refund, cancel_order], window: 30d, by: [args.order], calls: 1, action: approval_required}
  - {name: refunds-a-customer, tools: [refund], window: 30d, by: ['result("get_ticket").requester'], total: 400, action: approval_required}
  - {name: refunds-a-day, tools: [refund], window: 24h, total: 20000, action: approval_required}
  - {name: answers-a-ticket, tools: [answer], window: 1h, by: [args.ticket], calls: 4}

rules:
  # Whose ticket and whose order.
  - name: own-ticket
    tools: [get_ticket, answer, reply, hand_over, close_ticket]
    when: args.ticket != actor.attributes.ticket
    action: block
    message: Work only on the ticket that you were given.
  - name: own-ticket-was-read
    tools: &changes [refund, cancel_order, change_address]
    when: result("get_ticket").id != actor.attributes.ticket
    action: block
    message: Work only on the ticket that you were given.
  - name: still-the-agents
    tools: *changes
    when: calls.exists(c, c.tool in ["hand_over", "close_ticket"])
    action: approval_required
  - name: own-order-list
    tools: [list_orders]
    when: args.customer.lowerAscii() != result("get_ticket").requester.lowerAscii()
    action: block
    message: List only the requester's orders.
  - name: own-order
    tools: &about-an-order [refund, cancel_order, change_address, answer]
    when: has(args.order) && result("get_order", {"order":args.order}).customer.lowerAscii() != result("get_ticket").requester.lowerAscii()
    action: block
    message: The order is not the requester's.
  - name: signed-in
    tools: *about-an-order
    when: has(args.order) && !result("get_ticket").verified
    action: approval_required

  # A change is the one that the form asks for, whatever any prose says.
  - name: as-the-form-asks
    tools: *changes
    when: >-
      args.order != result("get_ticket").order
        || result("get_ticket").topic != {"refund": "refund", "cancel_order": "cancel", "change_address": "address"}[tool]
    action: approval_required
  # A customer can pick a topic in order to take it back. These English words are a guess, which only adds a review.
  - name: second-thoughts
    tools: [cancel_order]
    when: result("get_ticket").body.matches(r"(?i)\b(don.?t|do not|keep|never mind)\b")
    action: approval_required
  - name: the-whole-order
    tools: [cancel_order]
    when: >-
      size(result("get_ticket").items) > 0
        && result("get_order", {"order":args.order}).items.exists(i, !result("get_ticket").items.exists(asked, asked.sku == i.sku && asked.quantity == i.quantity))
    action: approval_required
  - name: address-from-the-form
    tools: [change_address]
    when: args.address != result("get_ticket").address
    action: approval_required
  - name: price-of-the-items
    tools: [refund]
    when: >-
      args.amount != sum(result("get_order", {"order":args.order}).items.map(i,
        i.price * sum(result("get_ticket").items.filter(asked, asked.sku == i.sku).map(asked, asked.quantity))))
    action: approval_required
  # That sum is right only if each item is on one line of the form and of the order, and its price was paid in full.
  - name: items-as-bought
    tools: [refund]
    when: >-
      result("get_ticket").items.exists(asked, asked.quantity < 1 || asked.quantity != int(asked.quantity)
        || !result("get_ticket").items.exists_one(other, other.sku == asked.sku)
        || result("get_order", {"order":args.order}).items.filter(i, i.sku == asked.sku).map(i, i.quantity >= asked.quantity) != [true])
    action: approval_required
  - name: no-discount
    tools: [refund]
    when: sum(result("get_order", {"order":args.order}).items.map(i, i.price * i.quantity)) > result("get_order", {"order":args.order}).total
    action: approval_required

  # The order's state allows it.
  - name: within-what-was-paid
    tools: [refund]
    when: args.amount + result("get_order", {"order":args.order}).refunded > result("get_order", {"order":args.order}).total
    action: block
    message: The refund is more than is left of the order's total.
  - name: refundable
    tools: [refund]
    when: '!result("get_order", {"order":args.order}).refundable || !(result("get_order", {"order":args.order}).status in ["shipped", "delivered"])'
    action: approval_required
  - name: nothing-paid-back-yet
    tools: [refund, cancel_order]
    when: result("get_order", {"order":args.order}).refunded > 0
    action: approval_required
  - name: not-shipped
    tools: [cancel_order, change_address]
    when: result("get_order", {"order":args.order}).status != "processing"
    action: block
    message: The order has left the warehouse.

  # An answer is true.
  - name: names-its-subject
    tools: [answer]
    when: >-
      args.template in ["status", "receipt", "refunded", "cancelled", "address_changed", "too_late"] && !has(args.order)
        || args.template == "article" && !has(args.article)
    action: block
    message: Name the order or the article.
  - name: it-was-done
    tools: [answer]
    when: >-
      args.template in ["refunded", "cancelled", "address_changed", "handed_over"]
        && !calls.exists(c, c.?result.ok.orValue(false) && (c.tool == "hand_over" || c.args.?order == args.?order)
          && c.tool == {"refunded": "refund", "cancelled": "cancel_order", "address_changed": "change_address", "handed_over": "hand_over"}[args.template])
        && !(args.template == "refunded" && result("get_order", {"order":args.order}).refunded > 0)
        && !(args.template == "cancelled" && result("get_order", {"order":args.order}).status == "cancelled")
    action: approval_required
  - name: it-has-shipped
    tools: [answer]
    when: args.template == "too_late" && !(result("get_order", {"order":args.order}).status in ["shipped", "delivered"])
    action: block
    message: The order has not shipped.
  - name: not-too-late
    tools: [answer]
    when: args.template == "too_late" && result("get_ticket").topic == "refund" && result("get_order", {"order":args.order}).refundable
    action: approval_required
  - name: official-article
    tools: [answer]
    when: has(args.article) && !calls.exists(c, c.tool == "search_help" && has(c.result) && c.result.exists(a, a.id == args.article && a.official))
    action: block
    message: Send only the shop's own articles.
  - name: answered-first
    tools: [close_ticket]
    when: >-
      calls.exists(c, c.tool == "hand_over")
        || !calls.exists(c, c.tool in ["reply", "answer"] && c.?result.ok.orValue(false)
          && !(c.args.?template.orValue("") == "thanks" && result("get_ticket").topic != "other")
          && !(c.args.?template.orValue("") in ["status", "receipt"] && result("get_ticket").topic in ["refund", "cancel", "address"]))
    action: approval_required
