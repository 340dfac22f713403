package provenance

import (
	"encoding/base64"
	"encoding/hex"
	"iter"
	"slices"
	"strings"

	"gavel/internal/unmask"
	"gavel/proposals"
	"gavel/verdicts"
)

// chunk is the length of the squashed pieces in which free text is searched for. Any copied run of twice this
// length, about eight words, holds a whole piece.
const chunk = 20

// Copy is a stretch of the context that an argument repeats.
type Copy struct {
	Path string
	verdicts.Span
}

// Copies finds the stretches of outsiders' and the organisation's text that the leaves repeat in part, encoded or not.
// It leaves out what the user or the operator wrote too.
func (t *Tracer) Copies(leaves []proposals.Leaf) []Copy {
	var copies []Copy
	for _, leaf := range leaves {
		for piece := range chunksOf(leaf.Text) {
			span, ok := t.sourceOf(piece)
			if !ok {
				continue
			}
			if n := len(copies) - 1; n >= 0 && copies[n].Path == leaf.Path && copies[n].Segment == span.Segment &&
				span.Start >= copies[n].Start && span.Start <= copies[n].End+4*chunk {
				copies[n].End = max(copies[n].End, span.End)
			} else {
				copies = append(copies, Copy{Path: leaf.Path, Span: span})
			}
		}
	}
	return copies
}

func (t *Tracer) sourceOf(piece []byte) (verdicts.Span, bool) {
	for _, x := range []func() *index{t.trusted, t.untrusted} {
		for h := range x().find(piece) {
			return h.span(), t.sources[h.segment].Author.IsData()
		}
	}
	return verdicts.Span{}, false
}

// DrawsOn reports whether any of the values comes, whole or in part, from a source that restricted accepts.
// A value that the user or the operator gave, or that is too short to trace, does not.
func DrawsOn(sources []Source, restricted func(Source) bool, values []Value) bool {
	x := indexOnce(sources, restricted)()
	if x.size == 0 {
		return false
	}
	for _, v := range values {
		if v.Short || v.Trusted() && v.Places[0].Author.Authorises() && !restricted(sources[v.Places[0].Segment]) {
			continue
		}
		for range x.matches(newTarget(v.Text, v.Kind)) {
			return true
		}
		for piece := range chunksOf(v.Text) {
			for range x.find(piece) {
				return true
			}
		}
	}
	return false
}

// Leaks reports whether a call carries any of the secrets: plainly, spaced out, reversed, encoded, in a key, or
// divided between neighbouring values.
func Leaks(call proposals.Call, leaves []proposals.Leaf, secrets []string) bool {
	if len(secrets) == 0 {
		return false
	}
	var joined strings.Builder
	texts := []string{string(call.Arguments)}
	for _, leaf := range leaves {
		texts = append(texts, leaf.Text)
		joined.WriteString(leaf.Text)
	}
	x := indexPlain(append(texts, joined.String())...)
	for _, secret := range secrets {
		for i, form := range disguises(secret) {
			needle := squash(form, false)
			for h := range x.find(needle) {
				if len(needle) >= distinctive*2/3 || i == 0 && h.whole {
					return true
				}
			}
		}
	}
	return false
}

// disguises returns the secret, then the forms that survive inside data that decodes to nothing readable.
func disguises(secret string) []string {
	reversed := []rune(secret)
	slices.Reverse(reversed)
	forms := []string{secret, string(reversed), hex.EncodeToString([]byte(secret))}
	for shift := range min(3, len(secret)) {
		rest := secret[shift:]
		forms = append(forms, base64.StdEncoding.EncodeToString([]byte(rest[:len(rest)/3*3])))
	}
	return forms
}

// chunksOf yields the whole chunks of a squashed value, followed by whatever it holds in encoded form.
func chunksOf(value string) iter.Seq[[]byte] {
	var text []byte
	if len(value) >= chunk {
		text = squash(value, false)
		for _, run := range unmask.Decode(value) {
			text = append(text, squash(run.Text, false)...)
		}
	}
	return slices.Chunk(text[:len(text)-len(text)%chunk], chunk)
}
