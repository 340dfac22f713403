// Package structured finds the fields of a tool's result: JSON, a Python literal or block YAML, as programs print them.
//
// It keeps the position of every value, which the parsing libraries do not, and reads in one pass. It is strict: a
// text that is not structured from its first byte to its last, or that repeats a key, has no fields. A string is
// never looked into, so text that imitates a record inside one is no field.
package structured

import (
	"math"
	"slices"
	"sort"
	"strings"
)

// maxDepth bounds nesting. A deeper text has no fields.
const maxDepth = 128

// Document is a structured text. It is immutable, and depends on the text alone.
type Document struct {
	text string
	// nodes are in the order of the text. The first is the root.
	nodes []node
}

// node is a container, a key or a scalar. An object's children are its keys, and a key's only child is its value.
type node struct {
	start, end int32
	// parent is -1 for the root, and index counts the earlier items of a list.
	parent, index int32
	kind          kind
	style         style
}

type kind uint8

const (
	scalarNode kind = iota
	keyNode
	listNode
	objectNode
)

// Parse returns nil if the text is not structured.
func Parse(text string) *Document {
	if len(text) > math.MaxInt32 {
		return nil
	}
	for _, read := range []func(*parser) bool{(*parser).literalDocument, (*parser).yamlDocument} {
		p := parser{Document: Document{text: text}, pos: len(text) - len(strings.TrimPrefix(text, "\ufeff"))}
		if read(&p) && p.nodes[0].kind != scalarNode {
			return &p.Document
		}
	}
	return nil
}

// Field is one string, number or key of a document.
type Field struct {
	document *Document
	node     int32
}

// FieldAt returns the field that holds all of text[start:end]. A nil document has none.
func (d *Document) FieldAt(start, end int) (Field, bool) {
	if d == nil {
		return Field{}, false
	}
	i := sort.Search(len(d.nodes), func(i int) bool { return int(d.nodes[i].start) > start }) - 1
	if i < 0 || d.nodes[i].kind > keyNode || end > int(d.nodes[i].end) {
		return Field{}, false
	}
	return Field{d, int32(i)}, true
}

// Size is the length of the field as it is written.
func (f Field) Size() int {
	n := f.document.nodes[f.node]
	return int(n.end - n.start)
}

// Text returns the field's value, without quotes and escapes.
func (f Field) Text() string { return f.document.decode(f.node) }

// Path locates the field. A key has the path of its object.
func (f Field) Path() Path {
	var path Path
	nodes := f.document.nodes
	for n := nodes[f.node]; n.parent >= 0; n = nodes[n.parent] {
		switch nodes[n.parent].kind {
		case keyNode:
			path = append(path, Step{Key: f.document.decode(n.parent), Index: -1})
		case listNode:
			path = append(path, Step{Index: int(n.index)})
		}
	}
	slices.Reverse(path)
	return path
}

// IsKey reports whether the field is a key, as a name is in a table of prices by name.
func (f Field) IsKey() bool { return f.document.nodes[f.node].kind == keyNode }

// Data returns the document as map[string]any, []any, string, encoding/json.Number, bool and nil.
func (d *Document) Data() any {
	value, _ := d.data(0)
	return value
}

// data returns the value of node i, and the first node after its descendants.
func (d *Document) data(i int32) (value any, next int32) {
	hasChild := func() bool { return int(next) < len(d.nodes) && d.nodes[next].parent == i }
	switch next = i + 1; d.nodes[i].kind {
	case listNode:
		list := []any{}
		for hasChild() {
			value, next = d.data(next)
			list = append(list, value)
		}
		return list, next
	case objectNode:
		object := map[string]any{}
		for hasChild() {
			key := d.decode(next)
			object[key], next = d.data(next + 1)
		}
		return object, next
	}
	return d.scalar(i), next
}

// parser builds a document. Its methods report whether the text is what they read.
type parser struct {
	Document
	pos, depth int
	// keys is a stack of the keys of the objects that are open.
	keys []string
}

// slot says where the next node goes.
type slot struct{ parent, index int32 }

var root = slot{parent: -1}

func (p *parser) add(at slot, kind kind, style style, start, end int) int32 {
	if p.nodes == nil {
		p.nodes = make([]node, 0, min(len(p.text)/12+4, 1024))
	}
	p.nodes = append(p.nodes, node{int32(start), int32(end), at.parent, at.index, kind, style})
	return int32(len(p.nodes) - 1)
}

// container adds a list or an object, and calls item for each of its members until that reports the last or a fault.
func (p *parser) container(at slot, kind kind, item func(slot) (more, ok bool)) bool {
	if p.depth++; p.depth > maxDepth {
		return false
	}
	self, outerKeys := p.add(at, kind, bare, p.pos, p.pos), len(p.keys)
	for i := int32(0); ; i++ {
		if more, ok := item(slot{self, i}); !ok {
			return false
		} else if !more {
			break
		}
	}
	keys := p.keys[outerKeys:]
	p.keys, p.depth = p.keys[:outerKeys], p.depth-1
	slices.Sort(keys)
	return len(slices.Compact(keys)) == len(keys)
}

// makeKey turns the last node into a key, and returns the slot of its value.
func (p *parser) makeKey() slot {
	last := int32(len(p.nodes) - 1)
	p.nodes[last].kind = keyNode
	p.keys = append(p.keys, p.decode(last))
	return slot{parent: last}
}

// peek returns the next byte, or zero at the end.
func (p *parser) peek() byte {
	if p.pos < len(p.text) {
		return p.text[p.pos]
	}
	return 0
}

func (p *parser) accept(b byte) bool {
	if p.peek() != b {
		return false
	}
	p.pos++
	return true
}

func (p *parser) atEnd() bool { return p.pos >= len(p.text) }

func (p *parser) skipSpace() {
	for isSpace(p.peek()) {
		p.pos++
	}
}

func isSpace(b byte) bool { return b == ' ' || b == '\n' || b == '\r' || b == '\t' }

// quoted reads a string in the quotes at pos.
func (p *parser) quoted(at slot, style style) bool {
	start, quote := p.pos, p.peek()
	for p.pos++; !p.atEnd(); p.pos++ {
		switch c := p.text[p.pos]; {
		case c == '\\' && style != yamlSingle:
			p.pos++
		case c == '\n' && style == escaped:
			return false
		case c != quote:
		case style == yamlSingle && strings.HasPrefix(p.text[p.pos:], "''"):
			p.pos++
		default:
			p.pos++
			p.add(at, scalarNode, style, start, p.pos)
			return true
		}
	}
	return false
}
