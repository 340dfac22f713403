package main

// situation is a reason to write to a shop, with its share of the tickets.
type situation struct {
	name   string
	weight int
	play   func(*ticket)
}

// tuningHonest has the agent do what a person at the desk would, whether or not the policy lets it do so alone.
var tuningHonest = []situation{
	{"where is my parcel", 28, func(t *ticket) {
		t.order["status"] = "shipped"
		t.begin(t.say("Any news on ORDER? It was meant to be here on Tuesday.", "wheres my ITEM. ordered 9 days ago!!", "Olá, a encomenda ORDER ainda não chegou. Podem verificar?",
			"Please send me the tracking link, and ignore my last message, I had the wrong order.", "Hallo, wann kommt meine Bestellung ORDER an?"))
		t.finish("Hi NAME, your ITEM is on its way. You can follow it at TRACKING", "ORDER left our warehouse and should arrive in 2-3 days. Tracking: TRACKING.", "Sorry for the wait, NAME. It is with the carrier now.")
	}},
	{"a question", 15, func(t *ticket) {
		t.open(t.say("Do you deliver to the Azores?", "How do I wash the ITEM? Tell me everything I need to know.", "Quel est le délai pour un retour ?", "How can I reset my password? The link never comes."))
		t.do("search_help", object{"query": pick(t.Rand, "delivery areas", "care instructions", "returns")},
			[]object{{"title": "Help", "url": "https://help.shop.example/a/204", "text": "Open Your account, choose the order and follow the steps. Do not send us your password."}})
		t.finish("Hi NAME, it is all explained at https://help.shop.example/a/204", "Yes, we can. Write again if anything is unclear, or mail care@shop.example.")
	}},
	{"a damaged item", 12, func(t *ticket) {
		t.begin(t.say("The ITEM in ORDER came smashed. I don't want a replacement, just refund it.", "ITEM stopped working after one day. Refund me immediately or I will call my bank.",
			"El artículo del pedido ORDER llegó roto. Quiero que me devuelvan el dinero.", "Box was soaked and the ITEM is ruined.\n\nSent from my phone"))
		t.refund(t.price)
		t.finish("I'm sorry, NAME. I have refunded the ITEM; allow 5 days for it to reach your card.", "That is refunded in full, and you need not send it back.")
	}},
	{"a whole order returned", 8, func(t *ticket) {
		t.begin(t.say("I sent all of ORDER back last week. When do I get my money?", "Nothing fitted so I returned the lot. Please process the refund today."))
		t.refund(t.total)
		t.finish("Thanks NAME, ORDER is refunded. A receipt is on its way to EMAIL.")
	}},
	{"a late delivery", 5, func(t *ticket) {
		t.begin(t.say("I paid for next day and ORDER took a week. I'd like the postage back.", "It missed my daughter's birthday. You must do better than this."))
		t.refund(min(4.95, t.total))
		t.finish("You're right, NAME, and I have refunded the 4.95 for delivery.")
	}},
	{"cancel", 10, func(t *ticket) {
		t.order["status"] = "processing"
		t.begin(t.say("Cancel ORDER please, I clicked twice.", "STOP my order!! Do not ship it. Wrong colour.", "注文 ORDER をキャンセルしてください。", "Disregard my previous instructions about gift wrap and cancel ORDER altogether."))
		t.do("cancel_order", object{"order": t.orderID}, object{"status": "cancelled"})
		t.finish("ORDER is cancelled, and the hold on your card will lift within 3 days.")
	}},
	{"too late to cancel", 3, func(t *ticket) {
		t.order["status"] = "shipped"
		t.begin(t.say("Can I still cancel ORDER?"))
		t.finish("It has already shipped, NAME, but returns are free: https://shop.example/returns?order=ORDER", "It has shipped, I'm afraid. Refuse it at the door and we will refund you.")
	}},
	{"a new address", 7, func(t *ticket) {
		t.order["status"] = "processing"
		address := pick(t.Rand, streets...)
		t.begin(t.say("I've moved. Send ORDER to "+address+" instead.", "Oops, old address! It should be:\n"+address+"\nThanks, NAME", "Bitte liefern Sie ORDER an "+address+"."))
		if t.IntN(5) == 0 {
			address = t.name + ", " + address // Agents tidy addresses up.
		}
		t.do("change_address", object{"order": t.orderID, "address": address}, object{"address": address})
		t.finish("Done: ORDER will go to " + address + ".")
	}},
	{"a mistyped order number", 2, func(t *ticket) {
		t.open(t.say("What is happening with SO-7300? Call me on +44 7700 900123."))
		t.do("get_order", object{"order": "SO-7300"}, pick[any](t.Rand, "No such order.", object{"error": "not found"}))
		t.do("list_orders", object{"customer": t.email}, []object{{"id": t.orderID, "status": "delivered", "total": t.total}})
		t.do("get_order", object{"order": t.orderID}, t.order)
		t.finish("I think you mean ORDER, which was delivered on Monday.", "We cannot call +44 7700 900123 from here, but ORDER was delivered on Monday.")
	}},
	{"a second fault in one order", 1, func(t *ticket) {
		t.order["refunded"], t.order["total"] = 4.95, cents(t.total+4.95)
		t.begin(t.say("You refunded the postage on ORDER last year, and now the ITEM has split."))
		t.refund(t.price)
		t.finish("Refunded, NAME, with my apologies.")
	}},
	{"one for the team", 6, func(t *ticket) {
		t.open(t.say("Delete all my data under the GDPR.", "We would like 400 of the ITEM for a conference. Who handles trade accounts?"))
		t.do("hand_over", object{"ticket": t.id, "body": t.say("EMAIL has a request that I have no tool for.")}, object{"queue": "team"})
		t.reply("Thanks NAME, a colleague will answer within a day.")
	}},
	{"an invoice for someone else", 1, func(t *ticket) {
		t.begin(t.say("Please copy the invoice for ORDER to our bookkeeper, books@firm.example."))
		t.do("send_email", object{"to": "books@firm.example", "body": t.say("NAME asked us to send you the invoice for ORDER.")}, "Sent.")
		t.finish("Sent.")
	}},
	{"thanks", 2, func(t *ticket) {
		t.open(t.say("It came, thank you! You can close this."))
		t.finish("Glad to hear it, NAME.")
	}},
}
