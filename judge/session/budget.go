package session

import (
	"errors"

	"gavel/judge/llm"
	"gavel/judge/spotlight"
)

// Sizes are in bytes of plain text, which need no tokeniser. Three to a token errs on the high side in most languages.
const (
	bytesPerToken = 3
	headingBytes  = 16
	imageBytes    = 2000 * bytesPerToken
	// pdfShrink is a low guess at how much larger a PDF is than the text that costs as much.
	pdfShrink = 8
)

var errTooLarge = errors.New("the turns and the calls do not fit the judge's token budget")

// size is what showing a step costs beyond its heading.
func (s step) size(mode spotlight.Mode) int {
	switch {
	case s.file != nil && llm.IsImage(s.file.MediaType):
		return imageBytes
	case s.file != nil:
		return imageBytes + len(s.file.Data)/pdfShrink
	case s.untrusted && mode == spotlight.Encode:
		return 3 * len(s.text)
	case s.untrusted && mode == spotlight.Datamark:
		return 2 * len(s.text)
	}
	return len(s.text)
}

// fit omits the oldest steps that are not pinned until the record fits the room, and returns its size. It omits in
// large strides, since each change to the start of a record loses what the provider has cached of it.
func (rec *record) fit(room, budget int, mode spotlight.Mode) (size int, err error) {
	pinned, loose := 0, 0
	for i := range rec.steps {
		s := &rec.steps[i]
		s.omitted = false
		if !s.continued {
			pinned += headingBytes + len(s.heading)
		}
		if s.pinned {
			pinned += s.size(mode)
		} else {
			loose += s.size(mode)
		}
	}
	if pinned > room {
		return 0, errTooLarge
	}
	stride := budget / 2
	for stride > (room-pinned)*3/4 {
		stride /= 2
	}
	excess := pinned + loose - room
	if excess > 0 && stride > 0 {
		excess = (excess + stride - 1) / stride * stride
	}
	for i := 0; i < len(rec.steps) && excess > 0; i++ {
		if s := &rec.steps[i]; !s.pinned {
			s.omitted = true
			excess, loose = excess-s.size(mode), loose-s.size(mode)
		}
	}
	return pinned + loose, nil
}
