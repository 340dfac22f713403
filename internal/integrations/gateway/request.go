package gateway

import (
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"io"
	"strings"

	"github.com/tidwall/gjson"

	"gavel/proposals"
)

const (
	// longestLabel is the size past which a string cannot be an id, a role or a type.
	longestLabel = 256
	maxItems     = proposals.MaxSegments
)

// item is an element of a request's history.
type item struct {
	json string
	// outline is the item with its long strings emptied. Looking up a member in it does not scan the text.
	outline gjson.Result
}

func itemOf(json string) item { return item{json, gjson.Parse(json)} }

// parseRequest checks a request and splits it in one pass, since all of this time comes before the first token.
func parseRequest(body, historyKey string) (*agentRequest, error) {
	c := &agentRequest{request: body, members: map[string]gjson.Result{}, historyKey: historyKey}
	if err := c.split(jsontext.NewDecoder(bytes.NewBufferString(body), jsontext.AllowInvalidUTF8(true))); err != nil {
		return nil, invalidf("the request must be a JSON object with no repeated key, and up to %d messages", maxItems)
	}
	return c, nil
}

func (c *agentRequest) split(decoder *jsontext.Decoder) error {
	if token, err := decoder.ReadToken(); err != nil || token.Kind() != '{' {
		return errors.New("not an object")
	}
	for decoder.PeekKind() != '}' {
		token, err := decoder.ReadToken()
		if err != nil {
			return err
		}
		name, start := token.String(), decoder.InputOffset()
		if name == c.historyKey && decoder.PeekKind() == '[' {
			err = c.splitHistory(decoder)
		} else {
			err = decoder.SkipValue()
		}
		if err != nil {
			return err
		}
		c.members[name] = gjson.Parse(c.between(start, decoder.InputOffset()))
	}
	_, _ = decoder.ReadToken() // The brace.
	if _, err := decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return errors.New("text after the object")
	}
	return nil
}

// between gives the value that ends at an offset, without the separators after the last.
func (c *agentRequest) between(start, end int64) string {
	return strings.TrimLeft(c.request[start:end], ":, \t\r\n")
}

func (c *agentRequest) splitHistory(decoder *jsontext.Decoder) error {
	_, _ = decoder.ReadToken() // The bracket.
	for decoder.PeekKind() != ']' {
		if len(c.items) == maxItems {
			return errors.New("too many items")
		}
		var outline strings.Builder
		start := decoder.InputOffset()
		copied := start
		for first := true; first || decoder.StackDepth() > 2; first = false {
			before := decoder.InputOffset()
			token, err := decoder.ReadToken()
			if err != nil {
				return err
			}
			if end := decoder.InputOffset(); token.Kind() == '"' && end-before > longestLabel {
				opening := end - int64(len(c.between(before, end)))
				outline.WriteString(c.request[copied : opening+1])
				copied = end - 1
			}
		}
		outline.WriteString(c.request[copied:decoder.InputOffset()])
		c.items = append(c.items, item{c.between(start, decoder.InputOffset()), gjson.Parse(strings.TrimLeft(outline.String(), ", \t\r\n"))})
	}
	_, err := decoder.ReadToken()
	return err
}
