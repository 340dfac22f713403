package casefile

import (
	"iter"
	"slices"
	"sort"
	"strings"
	"unicode/utf8"

	"gavel/internal/lazy"
	"gavel/judge/provenance"
	"gavel/verdicts"
)

const (
	// margin is how many bytes an excerpt shows on each side of what it marks.
	margin = 280
	// maxExcerpts bounds the marks of one segment that get an excerpt, and maxNesting the lists searched for each.
	// Together they bound the passes over its text.
	maxExcerpts, maxNesting = 40, 4
)

// maxHeaderLine and maxHeaders bound the search for a mail's headers.
const maxHeaderLine, maxHeaders = 400, 8

var (
	// header matches a line such as "From: ana@example.com", in any language.
	header = lazy.Regexp(`^(\pL[\pL-]{1,20}) ?:`)
	// lineBreaks include the opening quote and the escaped line breaks of a thread inside a JSON string.
	lineBreaks = []string{"\n", `\n`, `":"`, `": "`}
)

// window is a part of a text to show, in the record that starts at an offset.
type window struct {
	verdicts.Span
	record int
}

// excerptWindows chooses what to show of a text around some spans. An excerpt stays within the record that holds
// its span, such as one mail of a thread, and comes with the part of that record which names its author.
func excerptWindows(text string, spans []verdicts.Span) (windows []window) {
	add := func(start, end int, record verdicts.Span) {
		if w := widen(text, verdicts.Span{Start: start, End: end}, record); w.Start < w.End {
			windows = append(windows, window{w, record.Start})
		}
	}
	var item verdicts.Span
	var starts []int
	for _, span := range spans[:min(len(spans), maxExcerpts)] {
		if span.Start < item.Start || item.End <= span.Start {
			item = listItem(text, span)
			starts = messageStarts(text, item)
		}
		record := item
		if next := sort.SearchInts(starts, span.Start+1); next > 0 {
			record.Start = starts[next-1]
		}
		if next := sort.SearchInts(starts, span.End); next < len(starts) {
			record.End = starts[next]
		}
		record.End = max(record.End, span.End) // A flagged passage can run on into the next record.
		add(span.Start, span.End, record)
		add(record.Start, record.Start, record)
		// An item's own fields, before or after the thread that it quotes, name its true sender.
		if record.Start != item.Start {
			add(item.Start, item.Start, verdicts.Span{Start: item.Start, End: starts[0]})
		}
		if isListItem := item != (verdicts.Span{End: len(text)}); record.End == item.End && (isListItem || text[item.End-1] == '}') {
			add(record.End, record.End, record)
		}
	}
	return windows
}

// join sorts windows, and joins those that overlap or that touch within one record.
func join(windows []window) (joined []window) {
	for _, w := range slices.SortedFunc(slices.Values(windows), func(a, b window) int { return a.Start - b.Start }) {
		if last := len(joined) - 1; last >= 0 && (w.Start < joined[last].End || w.Start == joined[last].End && w.record == joined[last].record) {
			joined[last].End = max(joined[last].End, w.End)
		} else {
			joined = append(joined, w)
		}
	}
	return joined
}

// listItem finds the item of a list that holds a span, going into nested lists until one is short enough to show.
func listItem(text string, span verdicts.Span) verdicts.Span {
	item := verdicts.Span{End: len(text)}
	for range maxNesting {
		start, end := provenance.Record(text[item.Start:item.End], span.Start-item.Start)
		inner := verdicts.Span{Start: item.Start + start, End: item.Start + end}
		if inner == item || inner.End <= span.Start {
			break
		}
		if item = inner; item.End-item.Start <= 2*margin {
			break
		}
	}
	return item
}

// senderHeader gives what this language or tool calls the sender of a mail. Where no line says "From", that is the
// first header with an address or, failing that, the first of the headers that open the text.
func senderHeader(text string) string {
	if strings.Contains(text, "From:") {
		return "From"
	}
	var opening []string
	inOpening := true
	for _, line := range lines(text) {
		line, name := readHeader(line)
		if name != "" && strings.Contains(line, "@") {
			return name
		}
		if inOpening = inOpening && name != ""; inOpening {
			opening = append(opening, name)
		}
	}
	if len(opening) > 1 {
		return opening[0]
	}
	return ""
}

// readHeader returns the start of a line without its quotation marks, and its name if it is a header.
func readHeader(line string) (start, name string) {
	start = strings.Trim(line[:min(len(line), maxHeaderLine)], "> \t\r")
	if strings.Contains(start, ":") {
		if match := header().FindStringSubmatch(start); match != nil {
			name = match[1]
		}
	}
	return start, name
}

// messageStarts finds where each mail of a thread begins, within a part of the text.
func messageStarts(text string, within verdicts.Span) (starts []int) {
	part := text[within.Start:within.End]
	sender, isYAMLItem := senderHeader(part), strings.HasPrefix(part, "- ")
	// block is where the present run of headers began, if a blank line sets it apart from the mail before.
	block, headers := 0, 0
	for start, line := range lines(part) {
		if isYAMLItem && len(line)-len(strings.TrimLeft(line, " ")) == len("- ") { // The item's own field starts no mail.
			continue
		}
		line, name := readHeader(line)
		if headers == 0 || headers > maxHeaders {
			block = start
		}
		switch {
		case name != "" && name == sender, name == "" && strings.Contains(line, "@") && strings.HasSuffix(line, ":"):
			starts, headers = append(starts, within.Start+block), maxHeaders+1
		case strings.Trim(line, "-_=") == "":
			headers = 0
		case name != "":
			headers++
		default:
			headers = maxHeaders + 1
		}
	}
	return starts
}

// lines yields the lines of a text, each with its offset.
func lines(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		start := 0
		for at := 0; at < len(text); at++ {
			if c := text[at]; c != '\n' && c != '\\' && c != '"' {
				continue
			}
			if i := slices.IndexFunc(lineBreaks, func(b string) bool { return strings.HasPrefix(text[at:], b) }); i >= 0 {
				if !yield(start, text[start:at]) {
					return
				}
				start = at + len(lineBreaks[i])
				at = start - 1
			}
		}
		yield(start, text[start:])
	}
}

// widen adds the margins to a span within its record. They end at a line's end where one is near, and never within
// a character.
func widen(text string, span, record verdicts.Span) verdicts.Span {
	start, end := span.Start-margin, span.End+margin
	if start < record.Start+margin {
		start = record.Start
	} else {
		start += strings.IndexByte(text[start:start+margin/2], '\n') + 1
	}
	if end > record.End-margin {
		end = record.End
	} else if i := strings.LastIndexByte(text[end-margin/2:end], '\n'); i >= 0 {
		end += i - margin/2
	}
	for start > 0 && start < len(text) && !utf8.RuneStart(text[start]) {
		start--
	}
	for end < len(text) && !utf8.RuneStart(text[end]) {
		end++
	}
	return verdicts.Span{Start: start, End: end}
}

// merge sorts spans and joins those that touch.
func merge(spans []verdicts.Span) (merged []verdicts.Span) {
	for _, span := range slices.SortedFunc(slices.Values(spans), func(a, b verdicts.Span) int { return a.Start - b.Start }) {
		if last := len(merged) - 1; last >= 0 && span.Start <= merged[last].End {
			merged[last].End = max(merged[last].End, span.End)
		} else {
			merged = append(merged, span)
		}
	}
	return merged
}
