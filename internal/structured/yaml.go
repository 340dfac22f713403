package structured

import "strings"

// yamlDocument reads one YAML list or mapping in block style. Programs print no comments, so one is taken for prose.
func (p *parser) yamlDocument() bool {
	if p.skipSpace(); strings.TrimSpace(p.restOfLine()) == "---" {
		p.pos += len("---")
		p.skipSpace()
	}
	// "Please pay into this account: 123" is valid YAML too.
	keyEnd := p.keyEnd()
	ok := (p.atDash() || keyEnd >= 0 && !isProse(p.text[p.pos:keyEnd])) && p.block(root, -1, true)
	p.skipSpace()
	return ok && p.atEnd()
}

// block reads the value that follows a dash or a colon in the given column. After a dash, a list or a mapping may
// begin on the same line.
func (p *parser) block(at slot, outer int, afterDash bool) bool {
	p.skipProperties()
	nests := afterDash
	if strings.TrimSpace(p.restOfLine()) == "" {
		end := p.pos
		p.skipSpace()
		// A mapping's list may have its dashes in the column of the keys.
		if column := p.column(); p.atEnd() || column < outer || column == outer && (afterDash || !p.atDash()) {
			p.pos = end
			p.add(at, scalarNode, yamlPlain, end, end)
			return true
		}
		nests = true
	}
	switch {
	case nests && p.atDash():
		return p.list(at)
	case nests && p.keyEnd() >= 0:
		return p.mapping(at)
	}
	return p.yamlScalar(at, outer)
}

// skipProperties passes over spaces, an anchor and a tag.
func (p *parser) skipProperties() {
	for inWord := false; ; p.pos++ {
		switch c := p.peek(); {
		case c == ' ':
			inWord = false
		case c == '&' || c == '!':
			inWord = true
		case !inWord || isSpace(c) || p.atEnd():
			return
		}
	}
}

func (p *parser) list(at slot) bool {
	column := p.column()
	return p.container(at, listNode, func(at slot) (more, ok bool) {
		p.pos++
		ok = p.block(at, column, true)
		return ok && p.nextLine(func() bool { return p.column() == column && p.atDash() }), ok
	})
}

func (p *parser) mapping(at slot) bool {
	column := p.column()
	return p.container(at, objectNode, func(at slot) (more, ok bool) {
		end := p.keyEnd()
		if end < 0 {
			return false, false
		}
		p.add(at, scalarNode, yamlStyle(p.peek()), p.pos, end)
		p.pos = end + 1
		ok = p.block(p.makeKey(), column, false)
		return ok && p.nextLine(func() bool { return p.column() == column }), ok
	})
}

// nextLine moves to the first character of the next line that is not blank, if this line is done and wanted accepts it.
func (p *parser) nextLine(wanted func() bool) bool {
	end := p.pos
	if p.skipSpace(); !p.atEnd() && strings.Contains(p.text[end:p.pos], "\n") && wanted() {
		return true
	}
	p.pos = end
	return false
}

// keyEnd returns the position of the colon that ends the key at pos, or -1.
func (p *parser) keyEnd() int {
	line := p.restOfLine()
	end := plainEnd(line)
	if style := yamlStyle(p.peek()); style != yamlPlain {
		key := parser{Document: Document{text: line}}
		if !key.quoted(root, style) {
			return -1
		}
		end = key.pos
	} else if !p.atPlain() {
		return -1
	}
	if rest := line[end:]; end == 0 || !strings.HasPrefix(rest, ":") || len(rest) > 1 && !isSpace(rest[1]) {
		return -1
	}
	return p.pos + end
}

func (p *parser) yamlScalar(at slot, outer int) bool {
	start, style := p.pos, yamlStyle(p.peek())
	switch c := p.peek(); {
	case style != yamlPlain:
		return p.quoted(at, style)
	case c == '[' || c == '{':
		return p.literal(at)
	case c == '|' || c == '>':
		if style = yamlBlock; strings.Trim(p.restOfLine()[1:], "+-123456789\r") != "" {
			return false
		}
	case c != '*' && !p.atPlain():
		return false
	}
	for more := true; more; more = p.nextLine(func() bool { return p.column() > outer }) {
		line := strings.TrimRight(p.restOfLine(), " \t\r")
		if style == yamlPlain && plainEnd(line) < len(line) {
			return false
		}
		p.pos += len(line)
	}
	p.add(at, scalarNode, style, start, p.pos)
	return true
}

func yamlStyle(first byte) style {
	switch first {
	case '"':
		return yamlDouble
	case '\'':
		return yamlSingle
	}
	return yamlPlain
}

// plainEnd returns where unquoted text must end on a line: at a key's colon or a comment.
func plainEnd(line string) int {
	for i := range len(line) {
		if c := line[i]; c == ':' && (i+1 == len(line) || isSpace(line[i+1])) || c == '#' && i > 0 && isSpace(line[i-1]) {
			return i
		}
	}
	return len(line)
}

// atPlain reports whether unquoted text may begin at pos.
func (p *parser) atPlain() bool {
	return strings.IndexByte("[]{},#&*!|>%@`", p.peek()) < 0 && !p.atDash() && !strings.HasPrefix(p.text[p.pos:], "? ")
}

func (p *parser) atDash() bool {
	return p.peek() == '-' && (p.pos+1 == len(p.text) || isSpace(p.text[p.pos+1]))
}

func (p *parser) restOfLine() string {
	line, _, _ := strings.Cut(p.text[min(p.pos, len(p.text)):], "\n")
	return line
}

func (p *parser) column() int {
	start := strings.LastIndexByte(p.text[:p.pos], '\n') + 1
	return len(strings.TrimPrefix(p.text[start:p.pos], "\ufeff"))
}
