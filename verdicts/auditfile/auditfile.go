// Package auditfile writes audit events as JSON Lines or CSV.
package auditfile

import (
	"bufio"
	"cmp"
	"encoding/csv"
	"encoding/json/v2"
	"errors"
	"io"
	"iter"
	"slices"
	"strconv"
	"strings"

	"gavel/internal/termtext"
	"gavel/verdicts"
)

// Events is a stream of events that ends at its first error.
type Events = iter.Seq2[verdicts.Event, error]

// Follow streams what a query finds, page after page.
func Follow(query verdicts.AuditQuery, fetch func(verdicts.AuditQuery) (verdicts.AuditPage, error)) Events {
	return func(yield func(verdicts.Event, error) bool) {
		for {
			page, err := fetch(query)
			if err != nil {
				yield(verdicts.Event{}, err)
				return
			}
			for _, event := range page.Events {
				if !yield(event, nil) {
					return
				}
			}
			if query.Cursor = page.Next; page.Next == 0 {
				return
			}
		}
	}
}

// JSONLines writes one event a line, with each detail as it was hashed.
func JSONLines(w io.Writer, events Events) error {
	out := bufio.NewWriter(w)
	for event, err := range events {
		if err == nil {
			err = errors.Join(json.MarshalWrite(out, event), out.WriteByte('\n'))
		}
		if err != nil {
			return err
		}
	}
	return out.Flush()
}

// CSV writes a header and one row for each event. No cell can be taken for a formula.
func CSV(w io.Writer, events Events) error {
	out := csv.NewWriter(w)
	out.UseCRLF = true
	// Without a byte order mark Excel reads UTF-8 as a legacy code page.
	header := []string{
		"\uFEFFseq", "at", "tenant", "kind", "actor", "subject", "outcome", "tool", "detail", "hash",
		"who", "why", "reasons", "rules", "stage", "policy", "version", "task",
	}
	if err := out.Write(header); err != nil {
		return err
	}
	for e, err := range events {
		if err != nil {
			return err
		}
		gist, call := Summarise(e), cmp.Or(e.Call, &verdicts.EventCall{})
		codes := (&verdicts.Ruling{Reasons: call.Reasons}).Codes()
		row := []string{
			strconv.FormatInt(e.Seq, 10), e.At.UTC().Format("2006-01-02T15:04:05.000Z"), e.Tenant, e.Kind, e.Actor,
			e.Subject, gist.Outcome, gist.Tool, string(e.Detail), e.Hash,
			gist.Who, gist.Why, strings.Join(slices.Compact(codes), " "), strings.Join(call.Rules, " "), string(call.Stage),
			call.Policy.Name, call.Policy.Version, call.Task,
		}
		for i, cell := range row {
			row[i] = escapeFormula(cell)
		}
		if err := out.Write(row); err != nil {
			return err
		}
	}
	out.Flush()
	return out.Error()
}

// escapeFormula puts an apostrophe before whatever could begin a formula. That includes text after a semicolon, where
// spreadsheets in many countries start a new cell.
func escapeFormula(cell string) string {
	parts := strings.Split(termtext.Line(cell), ";")
	for i, part := range parts {
		if strings.IndexAny(strings.TrimLeft(part, ` "`), "=+-@＝＋－＠") == 0 {
			parts[i] = "'" + part
		}
	}
	return strings.Join(parts, ";")
}
