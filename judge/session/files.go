package session

import (
	"context"
	_ "embed"
	"errors"
	"strings"
	"time"

	"gavel/judge/llm"
	"gavel/prompts"
	"gavel/proposals"
)

// Each probe shows probeNumber and nothing else.
var (
	//go:embed probe.png
	imageProbe []byte
	//go:embed probe.pdf
	pdfProbe []byte
)

const probeNumber, probeTimeout = "48271", 30 * time.Second

var errUnreadable = errors.New("the judge cannot read a file that the agent has seen")

const fileTest = " reads "

// IsFileTest reports whether a store's key is that of a test of reading files.
func IsFileTest(key string) bool { return strings.Contains(key, fileTest) }

// readableFiles returns the context's files that the model can be shown. One that it cannot is an error, unless the
// policy accepts that or the call only reads.
func (j Judge) readableFiles(ctx context.Context, q *Question) (map[*proposals.File]bool, error) {
	readable := map[*proposals.File]bool{}
	for _, source := range q.Sources {
		if !source.Opaque {
			continue
		}
		err := j.requireReads(ctx, q.Policy, source.File)
		if errors.Is(err, errUnreadable) && (q.Policy.Judge.IgnoreFiles || q.OnlyReads()) {
			continue
		}
		if err != nil {
			return nil, err
		}
		readable[source.File] = true
	}
	return readable, nil
}

// requireReads tests once whether the model reads files of this kind. That a server takes one proves nothing, since
// some drop what their model cannot read.
func (j Judge) requireReads(ctx context.Context, policy *prompts.Policy, file *proposals.File) error {
	var probe proposals.File
	switch {
	case file == nil:
		return errUnreadable
	case llm.IsImage(file.MediaType):
		probe = proposals.File{MediaType: "image/png", Data: imageProbe}
	case file.MediaType == llm.PDF:
		probe = proposals.File{MediaType: llm.PDF, Data: pdfProbe}
	default:
		return errUnreadable
	}
	key := QualificationKey(j.Model, policy) + fileTest + probe.MediaType
	return j.require(ctx, key, errUnreadable, func() (passed, final bool, err error) {
		// Some servers answer a file that they cannot read as if they were down, so an outage is not waited out.
		ctx, cancel := context.WithTimeout(ctx, probeTimeout)
		defer cancel()
		reply, err := j.Model.Complete(ctx, llm.Request{
			Model: policy.Judge.Model, System: "Answer in digits alone.", Prefix: []llm.Block{{File: &probe}}, User: "Which number does the file show?", MaxTokens: 32,
		})
		passed = err == nil && strings.Contains(reply.Text, probeNumber)
		return passed, passed, nil
	})
}
