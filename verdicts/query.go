package verdicts

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

// The limits of a query.
const (
	DefaultPage = 50
	MaxPage     = 1000
	MaxWords    = 8
	maxSearch   = 512
)

// The values of QueueQuery.Claim.
const (
	ClaimedByMe = "mine"
	Unclaimed   = "none"
)

// The values of AuditQuery.Sign.
const (
	SignTainted   = "tainted"
	SignInjection = "injection"
)

// QueueQuery selects open cases. Empty fields select all.
type QueueQuery struct {
	// Text holds words that must all occur in a case's values, user, id, tool, policy, task, digest, rules or reason codes.
	Text                  string
	Effect, Policy, Claim string
	// Group is the Key of a Group.
	Group         string
	Offset, Limit int64
}

// Queue is one page of the open cases, those with the least time left first.
type Queue struct {
	Cases []*Case `json:"cases"`
	// Total counts the matching cases on all pages.
	Total int64 `json:"total"`
	// Groups are the largest among them.
	Groups []Group `json:"groups,omitempty"`
}

// AuditQuery selects audit events. Empty fields select all.
type AuditQuery struct {
	// Text holds words that must each be a whole name or id in an event. In a word, * stands for any characters.
	Text string
	// Kind is a kind of event, or a family of them such as "policy".
	Kind, Subject string
	// Actor is a key's id or name.
	Actor string
	// Outcome lists verdicts or reviews' outcomes, with commas between.
	Outcome string
	// These select by the call that an event concerns. Policy is a name or name@version.
	Tool, Reason, Rule, Task, Policy, Stage, Sign string
	// Since is included and Until is not.
	Since, Until time.Time
	// Order is "newest", the default, or "oldest".
	Order string
	// Cursor is the Next of the page before.
	Cursor, Limit int64
}

// AuditPage holds the events found in one stretch of the log. Even an empty page can have a next one.
type AuditPage struct {
	Events []Event `json:"events"`
	// Next is the cursor from which to go on, or zero at the end.
	Next int64 `json:"next,omitzero"`
}

func (q *QueueQuery) parameters() parameters {
	return parameters{
		"q": &q.Text, "effect": &q.Effect, "policy": &q.Policy, "claim": &q.Claim, "group": &q.Group, "offset": &q.Offset, "limit": &q.Limit,
	}
}

func (q *AuditQuery) parameters() parameters {
	return parameters{
		"q": &q.Text, "kind": &q.Kind, "subject": &q.Subject, "actor": &q.Actor, "since": &q.Since, "until": &q.Until,
		"outcome": &q.Outcome, "tool": &q.Tool, "reason": &q.Reason, "rule": &q.Rule, "task": &q.Task, "policy": &q.Policy,
		"stage": &q.Stage, "sign": &q.Sign, "order": &q.Order, "cursor": &q.Cursor, "limit": &q.Limit,
	}
}

// Encode gives the query as a URL's parameters.
func (q QueueQuery) Encode() string { return q.parameters().encode() }

// Encode gives the query as a URL's parameters.
func (q AuditQuery) Encode() string { return q.parameters().encode() }

// ParseQueueQuery reads a URL's parameters.
func ParseQueueQuery(values url.Values) (QueueQuery, error) {
	var q QueueQuery
	err := q.parameters().parse(values)
	return q, errors.Join(err, checkSize(q.Text, q.Limit), checkChoice("claim", q.Claim, ClaimedByMe, Unclaimed))
}

// ParseAuditQuery reads a URL's parameters.
func ParseAuditQuery(values url.Values) (AuditQuery, error) {
	var q AuditQuery
	err := q.parameters().parse(values)
	return q, errors.Join(err, checkSize(q.Text, q.Limit), checkChoice("order", q.Order, "newest", "oldest"),
		checkChoice("sign", q.Sign, SignTainted, SignInjection), checkOutcomes(q.Outcome))
}

// ParseTime reads an RFC 3339 time, a date in UTC, or an age such as "24h" or "7d".
func ParseTime(text string) (time.Time, error) {
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if t, err := time.Parse(layout, text); err == nil {
			return t, nil
		}
	}
	age, err := ParseAge(text)
	if err != nil {
		return time.Time{}, fmt.Errorf("%.40q is not a time such as 2027-01-31, 2027-01-31T09:00:00Z, 24h or 7d", text)
	}
	return time.Now().Add(-age), nil
}

// ParseAge reads a length of time, in Go's form or as a number of days.
func ParseAge(text string) (time.Duration, error) {
	age, err := time.ParseDuration(text)
	if count, inDays := strings.CutSuffix(text, "d"); inDays {
		var days int64
		days, err = strconv.ParseInt(count, 10, 17) // More days would overflow a Duration.
		age = time.Duration(days) * 24 * time.Hour
	}
	if err != nil || age < 0 {
		return 0, fmt.Errorf("%.40q is not a length of time such as 36h or 90d", text)
	}
	return age, nil
}

// parameters maps a URL's parameters to the fields of a query.
type parameters map[string]any

func (p parameters) encode() string {
	values := url.Values{}
	for name, field := range p {
		switch field := field.(type) {
		case *string:
			if *field != "" {
				values.Set(name, *field)
			}
		case *int64:
			if *field != 0 {
				values.Set(name, strconv.FormatInt(*field, 10))
			}
		case *time.Time:
			if !field.IsZero() {
				values.Set(name, strings.TrimSuffix(field.UTC().Format(time.RFC3339Nano), "T00:00:00Z"))
			}
		}
	}
	return values.Encode()
}

// parse refuses an unknown parameter, since a misspelt filter would silently select everything.
func (p parameters) parse(values url.Values) (err error) {
	for name := range values {
		text := strings.TrimSpace(values.Get(name))
		if text == "" {
			continue
		}
		switch field := p[name].(type) {
		case *string:
			*field = text
		case *int64:
			if *field, err = strconv.ParseInt(text, 10, 62); err != nil || *field < 0 {
				err = fmt.Errorf("%.40q is not a whole number", text)
			}
		case *time.Time:
			*field, err = ParseTime(text)
		default:
			err = fmt.Errorf("not one of the parameters %s", strings.Join(slices.Sorted(maps.Keys(p)), ", "))
		}
		if err != nil {
			return fmt.Errorf("%.40q: %w", name, err)
		}
	}
	return nil
}

func checkSize(text string, limit int64) error {
	if len(text) > maxSearch || len(strings.Fields(text)) > MaxWords {
		return fmt.Errorf("a search has at most %d words and %d bytes", MaxWords, maxSearch)
	}
	if limit > MaxPage {
		return fmt.Errorf("limit is at most %d", MaxPage)
	}
	return nil
}

func checkOutcomes(list string) error {
	known := []string{string(Approved), string(Blocked), string(Escalate), string(Approve), string(Deny), string(Modify), string(Expired), string(Withdrawn)}
	given := strings.Split(list, ",")
	for _, outcome := range given {
		isKnown := slices.ContainsFunc(known, func(one string) bool { return strings.EqualFold(one, strings.TrimSpace(outcome)) })
		if list != "" && (!isKnown || len(given) > len(known)) {
			return fmt.Errorf("outcome is one or more of %s, not %.40q", strings.Join(known, ", "), outcome)
		}
	}
	return nil
}

func checkChoice(name, value, first, second string) error {
	if value != "" && value != first && value != second {
		return fmt.Errorf("%s is %s or %s, not %.40q", name, first, second, value)
	}
	return nil
}
