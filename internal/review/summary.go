package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"gavel/internal/destination"
	"gavel/prompts"
	"gavel/proposals"
	"gavel/verdicts"
	"gavel/verdicts/ledger"
)

const (
	// A summary shows this many of a call's values, and this many characters of each.
	shownValues, shownLength = 4, 64
	// A search finds a value by its first searchedLength characters, and by the addresses in its first scannedLength.
	searchedLength, scannedLength = 256, 64 << 10
	summaryBatch                  = 256
)

// Summarise writes the summary of each open case that lacks one. A server calls it in the background, which keeps
// that work away from both the pipeline's request and the analyst's.
func (s *Service) Summarise(ctx context.Context) error { return s.summarise(ctx, ledger.Everyone) }

func (s *Service) summarise(ctx context.Context, tenant string) error {
	for {
		records, err := s.ledger.Read(ctx).Unsummarised(tenant, summaryBatch)
		if err != nil {
			return err
		}
		var writes errgroup.Group // Writes that overlap share a commit.
		writes.SetLimit(writesAtOnce)
		for _, r := range records {
			var p proposals.Proposal
			if held, err := s.ledger.Read(ctx).BareSnapshot(r.Tenant, r.ID); err == nil {
				p = *held.Proposal
			} else if !errors.Is(err, ledger.ErrNotFound) { // A restored backup has cases without their text.
				return errors.Join(err, writes.Wait())
			}
			summary, values := summaryOf(r, &p)
			writes.Go(func() error {
				return s.ledger.Write(ctx, func(tx *ledger.Tx) error { return tx.PutSummary(r, groupKey(r), summary, values) })
			})
		}
		if err := writes.Wait(); err != nil || len(records) < summaryBatch {
			return err
		}
	}
}

// groupKey is the same for cases that differ only in their values.
func groupKey(r *ledger.Record) string {
	labels := fmt.Sprintf("%q %q %q %q %t %t %t", r.Policy.Name, r.Evidence.Tool, r.Codes(), r.Evidence.Rules,
		r.Tainted, r.Evidence.Alarmed(), slices.ContainsFunc(r.Arguments, verdicts.Trace.Untrusted))
	return ledger.Hash(labels)[:16]
}

// summaryOf returns what the queue shows of a case, and the values by which a search finds it.
func summaryOf(r *ledger.Record, p *proposals.Proposal) (summary verdicts.Summary, values []string) {
	traces := map[string]verdicts.Trace{}
	for _, trace := range r.Arguments {
		if trace.Kind == "" {
			traces[trace.Path] = trace
		}
	}
	leaves := proposals.Leaves(p.Call.Values())
	slices.SortStableFunc(leaves, func(a, b proposals.Leaf) int { return cmp.Compare(rank(traces[a.Path]), rank(traces[b.Path])) })

	summary.User, summary.More = shorten(p.Actor.User), max(0, len(leaves)-shownValues)
	values = append([]string{clip(p.Actor.User, searchedLength)}, r.Evidence.Rules...)
	for _, leaf := range proposals.Leaves(proposals.Call{Arguments: r.Metadata}.Values()) {
		values = append(values, clip(leaf.Text, searchedLength))
	}
	for i, leaf := range leaves {
		if i < shownValues {
			summary.Values = append(summary.Values, verdicts.SummaryValue{Path: leaf.Path, Text: shorten(leaf.Text), Untrusted: traces[leaf.Path].Untrusted()})
		}
		if values = append(values, clip(leaf.Text, searchedLength)); len(leaf.Text) > searchedLength {
			for _, address := range destination.Find(clip(leaf.Text, scannedLength)) {
				values = append(values, clip(address.Text, searchedLength))
			}
		}
	}
	return summary, values
}

// rank orders values by their roles, with an outsider's address before any other.
func rank(t verdicts.Trace) int {
	role := prompts.Role(t.Role)
	if role == prompts.Destination && t.Untrusted() {
		return role.DisplayOrder() - 1
	}
	return role.DisplayOrder()
}

func clip(text string, length int) string { return fmt.Sprintf("%.*s", length, text) }

// shorten makes one line of a value. It keeps both ends, since an address's domain and a path's file come last.
func shorten(text string) string {
	line := []rune(strings.Join(strings.Fields(text), " "))
	if len(line) <= shownLength {
		return string(line)
	}
	return string(line[:shownLength/2]) + "…" + string(line[len(line)-shownLength/2:])
}
