// Package llm asks a language model one question and returns its whole answer, or a Fault.
package llm

import (
	"context"
	"slices"
	"strings"

	"gavel/proposals"
)

// Model answers one isolated question.
type Model interface {
	Complete(context.Context, Request) (Reply, error)
	// ID changes whenever the settings do that the answers depend on.
	ID() string
}

// Request is one isolated question: one system message, one user message and no tools.
type Request struct {
	// Model overrides the configured model.
	Model string
	// System is the same in many requests, and is marked for caching.
	System string
	// Prefix opens the user message with blocks that later requests repeat. User follows it, and is never cached.
	Prefix []Block
	User   string
	// Schema is the JSON Schema of the answer, for providers that can enforce one. They want every property required
	// and no others allowed, and they cache nothing between requests whose schemas differ.
	Schema string
	// MaxTokens bounds the visible answer. A model that thinks first is given room for that besides.
	MaxTokens int
}

// Block is a piece of a user message: a text, or else an image or a PDF.
type Block struct {
	Text string
	File *proposals.File
	// Breakpoint asks the provider to cache the request up to here, or to find it there. Only text can have one.
	Breakpoint bool
}

// Text returns the user message without its files.
func (r Request) Text() string {
	texts := make([]string, 0, len(r.Prefix)+1)
	for _, block := range r.Prefix {
		texts = append(texts, block.Text)
	}
	return strings.Join(append(texts, r.User), "")
}

func (r Request) hasFiles() bool {
	return slices.ContainsFunc(r.Prefix, func(block Block) bool { return block.File != nil })
}

// latestBreakpoints returns the indices of at most n blocks that have one.
func (r Request) latestBreakpoints(n int) (indices []int) {
	for i, block := range slices.Backward(r.Prefix) {
		if block.Breakpoint && len(indices) < n {
			indices = append(indices, i)
		}
	}
	return indices
}

// PDF is the media type of the one kind of file, beside images, that providers take.
const PDF = "application/pdf"

// IsImage reports whether the media type is that of an image which providers take.
func IsImage(mediaType string) bool {
	return slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, mediaType)
}

// Reply is a complete answer. Beside a fault it has no Text, and has a Model only if the provider answered.
type Reply struct {
	// Text is never blank, and holds none of the model's thinking.
	Text string
	// Model is the name that the provider reported, or else the one that was asked for.
	Model string
	// InputTokens includes CachedTokens. OutputTokens includes thinking.
	InputTokens, CachedTokens, OutputTokens int
}

// FaultKind tells apart the faults that callers treat in a way of their own.
type FaultKind int

// The kinds of fault. All but Unavailable concern one request, and say that the provider works.
const (
	Unavailable FaultKind = iota
	// BadAnswer says that the model itself fell short: it ran on, declined or said nothing.
	BadAnswer
	// Filtered says that the provider's content filter stopped the request or the answer.
	Filtered
	// TooLong says that the request does not fit the model's context window.
	TooLong
	// Rejected says that the provider would not take something in the request, such as a file.
	Rejected
)

// Fault says why there is no answer.
type Fault struct {
	Kind FaultKind
	// Lasting is false when the provider stayed unavailable until the deadline, and true when asking again is useless.
	Lasting bool
	// Setting names what the operator should check, which is usually an environment variable.
	Setting string
	// Cause is in our own words, never the provider's, which can echo the context. It reads on from "the judge ".
	Cause string
}

func (f *Fault) Error() string {
	if f.Setting == "" {
		return "the judge " + f.Cause
	}
	return "the judge " + f.Cause + ": check " + f.Setting
}
