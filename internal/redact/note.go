package redact

import (
	"slices"
	"strings"
	"unicode"

	"gavel/internal/lazy"
	"gavel/prompts"
	"gavel/proposals"
)

const (
	// omitted stands in a note for what was taken out.
	omitted = "[…]"
	// quotation is the number of words in a row that a note shares with a case only by quoting it.
	quotation = 6
	// longestWord is the length past which a run of letters is no ordinary word.
	longestWord = 20
)

// word keeps an address, a URL or an amount in one piece, without the punctuation around it.
var word = lazy.Regexp(`[\pL\pN](?:[^\s"'<>()\[\]{}«»“”‘’;=]*[\pL\pN])?`)

// Note returns an analyst's note fit to outlast its case. It leaves out secrets, the case's addresses, numbers and
// other identifiers, and passages quoted from it.
func Note(note string, p *proposals.Proposal, policy *prompts.Policy) string {
	for _, secret := range slices.Concat(policy.Secrets, shaped(note)) {
		if len(secret) >= minSecret {
			note = strings.ReplaceAll(note, secret, omitted)
		}
	}
	q := newQuotes(note)
	scratch := &proposals.Proposal{Call: p.Call, Actor: p.Actor}
	scratch.Segments = slices.Clone(p.Segments)
	rewrite(scratch, func(_, text string) string { q.findIn(text); return text })
	q.findIn(p.Actor.User)

	var kept strings.Builder
	done := 0
	for i, bounds := range q.bounds {
		if !q.copied[i] {
			continue
		}
		if i == 0 || !q.copied[i-1] {
			kept.WriteString(note[done:bounds[0]] + omitted)
		}
		done = bounds[1]
	}
	return kept.String() + note[done:]
}

// quotes finds the words of a note that were copied from other texts, reading each of those once.
type quotes struct {
	bounds [][]int
	copied []bool
	// starts gives the places in the note of each identifier, and of each run of words as long as a quotation.
	starts map[[quotation]string][]int
}

func newQuotes(note string) *quotes {
	q := &quotes{bounds: word().FindAllStringIndex(note, -1), starts: map[[quotation]string][]int{}}
	q.copied = make([]bool, len(q.bounds))
	var run [quotation]string
	for i, bounds := range q.bounds {
		w := strings.ToLower(note[bounds[0]:bounds[1]])
		if single := [quotation]string{w}; isIdentifier(w) {
			q.starts[single] = append(q.starts[single], i)
		}
		if run = push(run, w); i >= quotation-1 {
			q.starts[run] = append(q.starts[run], i+1-quotation)
		}
	}
	return q
}

func (q *quotes) findIn(text string) {
	var run [quotation]string
	for _, w := range word().FindAllString(strings.ToLower(text), -1) {
		run = push(run, w)
		q.mark([quotation]string{w}, 1)
		q.mark(run, quotation)
	}
}

func (q *quotes) mark(words [quotation]string, count int) {
	for _, start := range q.starts[words] {
		copy(q.copied[start:], slices.Repeat([]bool{true}, count))
	}
	delete(q.starts, words)
}

func push(run [quotation]string, w string) [quotation]string {
	copy(run[:], run[1:])
	run[quotation-1] = w
	return run
}

func isIdentifier(w string) bool {
	return len(w) > longestWord || len(w) >= minSecret && (strings.ContainsAny(w, "@/._") || strings.ContainsFunc(w, unicode.IsDigit))
}
