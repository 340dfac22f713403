package conversation

import (
	"context"
	"slices"

	"gavel/proposals"
)

// How much of a log's end its next generation keeps.
const (
	// recentBytes is about a million tokens, so that a full task loses nothing that a model's window still holds.
	recentBytes = 4 << 20
	// recentAfterSummary is for the last few messages, which hosts keep beside their summary.
	recentAfterSummary = 64 << 10
	// requestBytes bounds the user's words and the tools' definitions, which are kept however old they are.
	requestBytes = 8 << 20
)

// Compact follows a host that has replaced the conversation with a summary. The summary is the agent's own account of
// untrusted text, and so authorises nothing. The next Send fills the new task.
func (t *Task) Compact(ctx context.Context, summary string) error {
	return t.shorten(ctx, recentAfterSummary, &proposals.Segment{Type: proposals.Memory, Trust: proposals.Untrusted, Source: "summary", Text: summary})
}

// Prepend adds what the agent read before the log began. The next Send fills a new task.
func (t *Task) Prepend(ctx context.Context, earlier []proposals.Segment) error {
	lines, err := t.Log.From(0)
	if err != nil || len(earlier) == 0 {
		return err
	}
	return t.replace(ctx, append(encode(earlier), lines...))
}

// shorten keeps of the log the user's words, the agent's messages that they answer, the tools' definitions and the
// most recent bytes. A note stands for the rest.
func (t *Task) shorten(ctx context.Context, recent int64, summary *proposals.Segment) error {
	entries, err := read(t.Log, 0)
	if err != nil {
		return err
	}
	var kept []proposals.Segment
	note := proposals.Segment{Type: proposals.RetrievedContext, Source: "left out", Text: "Earlier results and messages are left out here."}
	noteAt, requests := -1, int64(requestBytes)
	for i, e := range slices.Backward(entries) {
		answered := e.Type == proposals.AssistantOutput && i+1 < len(entries) && entries[i+1].Type == proposals.UserInput
		lasting := e.Type == proposals.UserInput || e.Type == proposals.ToolDescription || answered
		switch recent -= e.size; {
		case recent >= 0, summary == nil && i == len(entries)-1:
			kept = append(kept, e.Segment)
		case lasting && e.size <= requests:
			kept, requests = append(kept, e.Segment), requests-e.size
		default:
			if noteAt < 0 {
				noteAt = len(kept)
			}
			// What Gavel could not read stops counting only once a summary that it can read has taken its place.
			note.Opaque = note.Opaque || e.Opaque && summary == nil
		}
	}
	if noteAt >= 0 {
		kept = slices.Insert(kept, noteAt, note)
	}
	if slices.Reverse(kept); summary != nil {
		kept = append(kept, *summary)
	}
	return t.replace(ctx, encode(kept))
}

func (t *Task) replace(ctx context.Context, lines []byte) error {
	// A task that cannot be closed now is erased when it has been idle for long enough.
	_ = t.Close(ctx)
	return t.Log.Replace(lines)
}
