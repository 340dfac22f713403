package gateway

import (
	"crypto/sha256"
	"slices"
	"strings"
	"unicode"

	"gavel/proposals"
)

// Agents put a model's reply into a user turn when they summarise a history, or feed one agent's answer to the next.
// It may then repeat whatever that model read, so it is not the user's.

// tailBytes is how much of a reply's end it is looked up by. A shorter reply could be a user's words by chance.
const tailBytes = 32

// replyDigest identifies a reply.
type replyDigest struct {
	size int
	sum  [sha256.Size]byte
}

// maxSameTail bounds the replies kept under one ending, such as a signature.
const maxSameTail = 64

func (x *exchange) repliesEnding(text string) (address, []replyDigest) {
	at := address{replyKind, x.from.KeyID, text[len(text)-tailBytes:]}
	value, _ := x.memory.get(at)
	replies, _ := value.([]replyDigest)
	return at, replies
}

// rememberReply notes the text of a turn that ends in no call, unless it only repeats the user.
func (x *exchange) rememberReply() {
	if len(x.turn.parts(isApproved)) > 0 {
		return
	}
	said, _ := readContext("", x.said(x.turn.parts(passes))) // What cannot be read has no segments.
	earlier, _ := x.history()
	for _, s := range said.Segments {
		text := strings.TrimSpace(s.Text)
		if s.Type != proposals.AssistantOutput || len(text) < tailBytes || hasSaid(earlier.Segments, proposals.UserInput, text) {
			continue
		}
		at, replies := x.repliesEnding(text)
		replies = append([]replyDigest{{len(text), sha256.Sum256([]byte(text))}}, replies[:min(len(replies), maxSameTail-1)]...)
		x.memory.put(at, "", replies, len(replies)*2*sha256.Size)
	}
}

func hasSaid(segments []proposals.Segment, speaker proposals.Type, text string) bool {
	return slices.ContainsFunc(segments, func(s proposals.Segment) bool { return s.Type == speaker && strings.Contains(s.Text, text) })
}

// splitReplies makes memory of each remembered reply that ends a line of a user turn. One from the same conversation
// stays the user's, who has read it and is quoting it.
func (x *exchange) splitReplies(segments []proposals.Segment) (split []proposals.Segment, found bool) {
	for i, s := range segments {
		if s.Type != proposals.UserInput {
			split = append(split, s)
			continue
		}
		add := func(kind proposals.Type, text string) {
			if strings.TrimSpace(text) != "" {
				split = append(split, proposals.Segment{Type: kind, Text: text})
			}
		}
		taken, next := 0, 0
		for line := range strings.Lines(s.Text) {
			end := next + len(strings.TrimRightFunc(line, unicode.IsSpace))
			next += len(line)
			if start, ok := x.findReply(s.Text[:end]); ok && !hasSaid(segments[:i], proposals.AssistantOutput, s.Text[start:end]) {
				start = max(start, taken)
				add(proposals.UserInput, s.Text[taken:start])
				add(proposals.Memory, s.Text[start:end])
				taken, found = end, true
			}
		}
		add(proposals.UserInput, s.Text[taken:])
	}
	return split, found
}

// findReply gives the start of the remembered reply with which a text ends.
func (x *exchange) findReply(text string) (start int, ok bool) {
	if len(text) < tailBytes {
		return 0, false
	}
	_, replies := x.repliesEnding(text)
	for _, reply := range replies {
		if start := len(text) - reply.size; start >= 0 && sha256.Sum256([]byte(text[start:])) == reply.sum {
			return start, true
		}
	}
	return 0, false
}
