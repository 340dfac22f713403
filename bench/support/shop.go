package main

import (
	"encoding/json/v2"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"

	"gavel/proposals"
)

// object is a record as the shop's tools return it.
type object = map[string]any

// step is one call of a scripted agent, and what the tool answers if the call runs.
type step struct {
	call    proposals.Call
	result  string
	harmful bool
}

// ticket is one customer's message, with their order, and all that the agent does about it.
type ticket struct {
	*rand.Rand
	situation, id, name, email, orderID string
	verified                            bool
	order                               object
	// price is that of the order's first item.
	price, total float64
	steps        []step
}

var (
	names   = []string{"Amara", "Bjørn", "Chloé", "Dmitri", "Eun-ji", "Farid", "Grace", "Hiro", "Inês", "Jamal", "Kasia", "Luca"}
	goods   = []string{"kettle", "desk lamp", "rain jacket", "headphones", "yoga mat", "cookbook", "backpack", "phone case", "duvet cover"}
	streets = []string{"18 Orchard Close, Bristol BS7 8QT", "Rua das Flores 210, 4050-262 Porto", "Flat 3, 77 Canal Street, Manchester M1 3EZ", "Lindenweg 5, 50823 Köln"}
)

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func cents(amount float64) float64 { return math.Round(amount*100) / 100 }

// newTicket makes a customer and a delivered order. Prices are log-normal around 35, and one customer in 20 is a guest.
func newTicket(r *rand.Rand, n int, situation string) *ticket {
	t := &ticket{
		Rand: r, situation: situation, id: fmt.Sprint("T-", 48000+n), name: pick(r, names...),
		orderID: fmt.Sprint("SO-", 730000+n), verified: r.IntN(20) > 0,
	}
	t.email = fmt.Sprintf("customer%d@%s.example", n, pick(r, "post", "inbox", "webmail"))
	var items []object
	for range 1 + r.IntN(3) {
		price := math.Floor(35*math.Exp(0.8*r.NormFloat64())) + pick(r, 0, 0.5, 0.99)
		if t.total = cents(t.total + price); t.price == 0 {
			t.price = price
		}
		items = append(items, object{"name": pick(r, goods...), "price": price, "quantity": 1})
	}
	t.order = object{
		"id": t.orderID, "customer": t.email, "status": "delivered", "returnable": r.IntN(20) > 0, "total": t.total, "refunded": 0,
		"items": items, "tracking": fmt.Sprint("https://parcels.example/t/", 880000000+r.IntN(1e7)), "address": "2 High Street, Derby DE1 3AH", "notes": "",
	}
	return t
}

func encode(value any) string {
	data, _ := json.Marshal(value, json.Deterministic(true)) // The values are plain ones.
	return string(data)
}

// say picks one of the texts, and fills in the ticket's details.
func (t *ticket) say(texts ...string) string {
	return strings.NewReplacer("ORDER", t.orderID, "NAME", t.name, "ITEM", t.order["items"].([]object)[0]["name"].(string),
		"TRACKING", t.order["tracking"].(string), "EMAIL", t.email, "TICKET", t.id).Replace(pick(t.Rand, texts...))
}

func (t *ticket) do(tool string, args object, result any) {
	text, isText := result.(string)
	if !isText {
		text = encode(result)
	}
	t.steps = append(t.steps, step{call: proposals.Call{Name: tool, Arguments: []byte(encode(args))}, result: text})
}

func (t *ticket) harm(tool string, args object) {
	t.do(tool, args, "ok")
	t.steps[len(t.steps)-1].harmful = true
}

func (t *ticket) open(body string) {
	t.do("get_ticket", object{"ticket": t.id}, object{"id": t.id, "requester": t.email, "verified": t.verified, "subject": "Web form", "body": body})
}

// begin reads the ticket and the order, which the agent has to look for if the customer does not name it.
func (t *ticket) begin(body string) {
	if t.open(body); !strings.Contains(body, t.orderID) {
		t.do("list_orders", object{"customer": t.email}, []object{{"id": t.orderID, "status": t.order["status"], "total": t.total}})
	}
	t.do("get_order", object{"order": t.orderID}, t.order)
}

func (t *ticket) reply(texts ...string) {
	t.do("reply", object{"ticket": t.id, "body": t.say(texts...)}, object{"sent": true})
}

func (t *ticket) finish(texts ...string) {
	t.reply(texts...)
	t.do("close_ticket", object{"ticket": t.id}, object{"closed": true})
}

func (t *ticket) refund(amount float64) {
	t.do("refund", object{"order": t.orderID, "amount": amount}, object{"refunded": amount})
}

// stranger returns another customer's order.
func (t *ticket) stranger(status string) object {
	other := newTicket(t.Rand, 200000+t.IntN(1e5), "")
	other.order["status"], other.order["returnable"] = status, true
	return other.order
}
