package session

import (
	"fmt"
	"strings"

	"gavel/internal/termtext"
	"gavel/judge/llm"
	"gavel/judge/spotlight"
)

// blocks renders the record, with a breakpoint wherever an earlier request may have ended and at its own end.
func (rec *record) blocks(mode spotlight.Mode) []llm.Block {
	var blocks []llm.Block
	markLast := func() {
		if len(blocks) > 0 {
			blocks[len(blocks)-1].Breakpoint = true
		}
	}
	for i := 0; i < len(rec.steps); i++ {
		s := rec.steps[i]
		if s.breakpoint {
			markLast()
		}
		if !s.omitted {
			blocks = append(blocks, s.render(i+1, mode)...)
			continue
		}
		numbers := fmt.Sprint(i + 1)
		if last := rec.lastOmittedWith(i); last > i {
			numbers, i = fmt.Sprintf("%d to %d", i+1, last+1), last
		}
		blocks = append(blocks, llm.Block{Text: fmt.Sprintf("# %s %s, omitted\n", numbers, s.title())})
	}
	markLast()
	return blocks
}

// lastOmittedWith returns the index of the last step of the same text that is omitted together with the one at i.
func (rec *record) lastOmittedWith(i int) int {
	for i+1 < len(rec.steps) && rec.steps[i+1].continued && rec.steps[i+1].omitted {
		i++
	}
	return i
}

func (s step) title() string {
	if s.continued {
		return s.heading + ", continued"
	}
	return s.heading
}

// render ends in text, so that a breakpoint can follow any step.
func (s step) render(number int, mode spotlight.Mode) []llm.Block {
	heading := fmt.Sprintf("# %d %s\n", number, s.title())
	switch {
	case s.file != nil:
		return []llm.Block{{Text: heading}, {File: s.file}, {Text: "# end of the file\n"}}
	case s.text == "":
		return []llm.Block{{Text: heading}}
	}
	text := strings.ReplaceAll(s.text, "\r\n", "\n")
	if s.untrusted {
		text = spotlight.Mark(mode, text)
	}
	return []llm.Block{{Text: heading + quote(text)}}
}

// quote starts every line with ">", so that no text can pass for a heading. It spells out the characters that are
// drawn as nothing, and those that some readers take for the end of a line.
func quote(text string) string {
	return ">" + strings.ReplaceAll(termtext.Safe(text), "\n", "\n>") + "\n"
}
