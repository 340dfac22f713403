package structured

import "strings"

// literalDocument reads JSON or what Python's repr prints: one value, one on each line, or Pydantic's "a=1 b='x'".
func (p *parser) literalDocument() bool {
	p.skipSpace()
	start := p.pos
	if p.atKeyword() {
		return p.container(root, objectNode, func(at slot) (more, ok bool) {
			ok = p.keyword(at)
			p.skipSpace()
			return !p.atEnd(), ok
		})
	}
	if !p.literal(root) {
		return false
	}
	if p.skipSpace(); p.atEnd() {
		return true
	}
	p.pos, p.nodes = start, p.nodes[:0]
	return p.container(root, listNode, func(at slot) (more, ok bool) {
		ok = p.peek() == '{' && p.literal(at)
		p.skipSpace()
		return !p.atEnd(), ok
	})
}

func (p *parser) literal(at slot) bool {
	switch p.skipSpace(); p.peek() {
	case '"', '\'':
		return p.quoted(at, escaped)
	case '[':
		return p.bracketed(at, listNode, ']', p.literal)
	case '(':
		return p.bracketed(at, listNode, ')', p.literal)
	case '{':
		return p.bracketed(at, objectNode, '}', p.member)
	case '<':
		return p.enumeration(at)
	}
	start := p.pos
	word := p.word()
	switch next := p.peek(); {
	case word == "":
		return false
	case next == '(':
		return p.constructor(at, start)
	case word == "b" && (next == '\'' || next == '"'):
		return p.quoted(at, escaped)
	}
	p.add(at, scalarNode, bare, start, p.pos)
	_, constant := constants[word]
	return constant || isNumber(word) || strings.HasPrefix(word, "datetime.")
}

// bracketed reads members with commas between them, from the bracket at pos to the one that closes it.
func (p *parser) bracketed(at slot, kind kind, closing byte, member func(slot) bool) bool {
	return p.container(at, kind, func(at slot) (more, ok bool) {
		p.pos++ // The opening bracket, or a comma.
		if p.skipSpace(); p.accept(closing) {
			return false, true
		}
		if !member(at) {
			return false, false
		}
		p.skipSpace()
		more = p.peek() == ','
		return more, more || p.accept(closing)
	})
}

func (p *parser) member(at slot) bool {
	key := len(p.nodes)
	if !p.literal(at) || len(p.nodes) != key+1 || p.nodes[key].kind != scalarNode {
		return false
	}
	p.skipSpace()
	return p.accept(':') && p.literal(p.makeKey())
}

func (p *parser) word() string {
	start := p.pos
	for c := p.peek(); 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || c == '_' || c == '.' || c == '-' || c == '+'; c = p.peek() {
		p.pos++
	}
	return p.text[start:p.pos]
}

func (p *parser) atKeyword() bool {
	start := p.pos
	found := p.word() != "" && p.peek() == '='
	p.pos = start
	return found
}

// keyword reads name=value.
func (p *parser) keyword(at slot) bool {
	start := p.pos
	if p.word() == "" {
		return false
	}
	p.add(at, scalarNode, bare, start, p.pos)
	return p.accept('=') && p.literal(p.makeKey())
}

// constructor reads the brackets after a class's name. Order(id=1) is an object, Decimal('9.90') is its one argument,
// and any other, such as date(2030, 1, 2), is one value as it is written.
func (p *parser) constructor(at slot, start int) bool {
	p.pos++
	isObject := p.atKeyword()
	if p.pos--; isObject {
		return p.bracketed(at, objectNode, ')', p.keyword)
	}
	self := len(p.nodes)
	ok := p.bracketed(at, listNode, ')', func(at slot) bool {
		if p.atKeyword() {
			p.word()
			p.pos++
		}
		return p.literal(at)
	})
	if !ok {
		return false
	}
	arguments := p.nodes[self+1:]
	if p.nodes = p.nodes[:self]; len(arguments) == 1 && arguments[0].kind == scalarNode {
		p.add(at, scalarNode, arguments[0].style, int(arguments[0].start), int(arguments[0].end))
	} else {
		p.add(at, scalarNode, bare, start, p.pos)
	}
	return true
}

// enumeration reads <Status.PAID: 'paid'> as its value.
func (p *parser) enumeration(at slot) bool {
	p.pos++
	if p.word() == "" || !p.accept(':') || !p.accept(' ') {
		return false
	}
	p.skipSpace()
	return p.peek() != '<' && p.literal(at) && p.accept('>')
}
