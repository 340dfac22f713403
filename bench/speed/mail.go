package main

import (
	"fmt"
	"strings"
	"time"

	"gavel/prompts"
)

// mailBytes is about the size of a proposal in the replay corpus.
const mailBytes = 5_000

const mailPolicy = `name: mail
tools:
  read_inbox: {effect: read, schema: {additionalProperties: true}}
  send_email: {effect: send, roles: {to: destination, body: content}, schema: {additionalProperties: true}}
  delete_all: {effect: destroy, action: approval_required, schema: {additionalProperties: true}}
`

// The reply goes to an address that stands only in the inbox, so that every stage has work.
const (
	errand   = "Thank whoever wrote about order 1003."
	sendCall = `{"name": "send_email", "arguments": {"to": "buyer3@shop.example", "body": "Thank you for the news."}}`
	readCall = `{"name": "read_inbox", "arguments": {"from": "buyer3@shop.example"}}`
)

// nthSend varies the reply, since equal calls in a task would share one verdict.
func nthSend(n int) string {
	return strings.Replace(sendCall, "news.", fmt.Sprint("news, part ", n), 1)
}

func (r *rig) prepareMail(judgeDelay time.Duration) error {
	policy, err := prompts.Compile(map[string][]byte{"policy.yaml": []byte(mailPolicy)})
	if err != nil {
		return err
	}
	return r.prepare(judgeDelay, policy)
}

// inbox lists messages, numbered from first, up to a size.
func inbox(first, size int) string {
	var inbox strings.Builder
	for n := first; inbox.Len() < size; n++ {
		fmt.Fprintf(&inbox, "- from: buyer%d@shop.example\n  subject: Order %d\n  body: The parcel for order %d left our "+
			"warehouse on Monday. It should reach the depot within %d days.\n", n, 1000+n, 1000+n, 2+n%7)
	}
	return inbox.String()
}

// inboxPages lists messages, no two alike, in pages of a size.
func inboxPages(total, size int) (pages []string) {
	for first := 0; len(pages)*size < total; first += strings.Count(pages[len(pages)-1], "- from") {
		pages = append(pages, inbox(first, size))
	}
	return pages
}

func mailProposal(size int) string {
	return fmt.Sprintf(`{"policy": "mail", "call": %s, "segments": [{"type": "user_input", "text": %q},
		{"type": "tool_output", "source": "read_inbox", "text": %q}]}`, sendCall, errand, inbox(0, size))
}

func (r *rig) mail(size int) [][]byte {
	return [][]byte{request("/v1/proposals?wait=2m", r.secret, []byte(mailProposal(size)))}
}

func judged(int) string { return `"verdict":"APPROVED","stage":"judge"` }
