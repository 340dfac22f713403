package webhooks

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json/jsontext"
	"fmt"
	"regexp"
	"strings"
	"time"

	"gavel/verdicts"
)

// The types of message.
const (
	Opened   = "escalation.opened"
	Resolved = "escalation.resolved"
)

// message is the body of a signed webhook. It holds labels, hashes and the pipeline's metadata, and no text of the
// context, the arguments or the analyst.
type message struct {
	Type      string    `json:"type"`
	Timestamp time.Time `json:"timestamp"`
	Data      data      `json:"data"`
}

type data struct {
	ID      string             `json:"id"`
	Tenant  string             `json:"tenant"`
	Tool    string             `json:"tool"`
	Effect  string             `json:"effect"`
	Digest  string             `json:"digest"`
	Policy  verdicts.PolicyRef `json:"policy"`
	Reasons []string           `json:"reasons"`
	URL     string             `json:"url,omitempty"`

	TaskID         string         `json:"task_id,omitempty"`
	IdempotencyKey string         `json:"idempotency_key,omitempty"`
	Metadata       jsontext.Value `json:"metadata,omitzero"`

	Resolution *verdicts.Resolution `json:"resolution,omitempty"`
	Reviewer   verdicts.Person      `json:"reviewer,omitzero"`
}

// newMessage describes an event as it was when it happened, so that every attempt sends the same.
func newMessage(e verdicts.Event, c *verdicts.Case, resolved bool, link string) message {
	m := message{Opened, e.At, data{
		ID: e.Subject, Tenant: e.Tenant, Tool: c.Evidence.Tool, Effect: c.Evidence.Effect, Digest: c.Verdict.Digest,
		Policy: c.Verdict.Policy, URL: link, TaskID: c.TaskID, IdempotencyKey: c.Verdict.IdempotencyKey, Metadata: c.Verdict.Metadata,
	}}
	for _, reason := range c.Verdict.Reasons {
		m.Data.Reasons = append(m.Data.Reasons, reason.Code)
	}
	if resolved {
		m.Type, m.Data.Reviewer = Resolved, c.Reviewer
		m.Data.Resolution = &verdicts.Resolution{Decision: c.Verdict.Resolution.Decision, Digest: c.Verdict.Resolution.Digest}
	}
	return m
}

// sign gives a webhook-signature header: one signature of Standard Webhooks for each key.
func sign(keys [][]byte, id string, at time.Time, body []byte) string {
	var signatures []string
	for _, key := range keys {
		mac := hmac.New(sha256.New, key)
		fmt.Fprintf(mac, "%s.%d.%s", id, at.Unix(), body)
		signatures = append(signatures, "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)))
	}
	return strings.Join(signatures, " ")
}

var outcomes = map[verdicts.Outcome]string{
	verdicts.Approve: "approved", verdicts.Deny: "denied", verdicts.Modify: "modified and approved", verdicts.Withdrawn: "withdrawn",
}

// slack gives the message as a Slack incoming webhook takes it.
func (m message) slack() any {
	d := m.Data
	text := fmt.Sprintf("Review needed: %s under policy %s, for %s.", code(d.Tool), code(d.Policy.Name), code(strings.Join(d.Reasons, ", ")))
	if d.Resolution != nil {
		text = fmt.Sprintf("%s was denied: nobody answered in time.", code(d.Tool))
		if outcome, answered := outcomes[d.Resolution.Decision]; answered {
			text = fmt.Sprintf("%s was %s by %s.", code(d.Tool), outcome, code(d.Reviewer.String()))
		}
	}
	if d.URL != "" {
		text += " <" + d.URL + "|Open the case>"
	} else {
		text += " Case " + code(d.ID)
	}
	return map[string]any{"text": text, "unfurl_links": false}
}

var notPlain = regexp.MustCompile(`[^\pL\pN_, -]`)

// code quotes a name that an agent may have chosen. It keeps nothing that chat programs turn into a link, a mention
// or markup, which even a dot can be.
func code(name string) string { return "`" + notPlain.ReplaceAllString(name, "·") + "`" }
