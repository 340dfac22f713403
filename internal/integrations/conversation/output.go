package conversation

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"gavel/proposals"
)

// Output makes an untrusted segment from a result in JSON. Its strings become plain text again, and an image or other
// binary content makes it opaque. Call is the call that gave the result, if one did.
func Output(source string, call *proposals.Call, result []byte) proposals.Segment {
	segment := proposals.Segment{Type: proposals.ToolOutput, Source: source, Call: call}
	if call == nil {
		segment.Type = proposals.RetrievedContext
	}
	decoder := json.NewDecoder(bytes.NewReader(result))
	decoder.UseNumber()
	var value any
	if decoder.Decode(&value) != nil {
		value = string(result)
	}
	r := rendering{seen: map[string]bool{}}
	r.value("", value)
	segment.Text, segment.Opaque = r.String(), len(r.payloads) > 0
	// A segment holds one file. With more, the judge is shown none, and so never approves on a part.
	if len(r.payloads) == 1 {
		segment.File = decodeFile(r.payloads[0])
	}
	return segment
}

// longText is the size from which a string stands apart, and is written only once.
const longText = 80

type rendering struct {
	strings.Builder
	seen map[string]bool
	// payloads are the values that hold binary content.
	payloads []any
}

func (r *rendering) value(key string, value any) {
	switch value := value.(type) {
	case map[string]any:
		r.object(key, value)
	case []any:
		if len(value) == 0 {
			r.line(key, "")
		}
		for _, item := range value {
			r.value(key, item)
			key = ""
		}
	case string:
		// MCP servers commonly send the same text twice, as content and as structured content.
		if r.seen[value] {
			value = ""
		} else if len(value) > longText {
			r.seen[value] = true
		}
		r.line(key, value)
	case nil:
		r.line(key, "")
	default:
		r.line(key, fmt.Sprint(value))
	}
}

func (r *rendering) object(key string, object map[string]any) {
	r.line(key, "")
	payloads := binary(object)
	for _, key := range slices.Sorted(maps.Keys(object)) {
		if slices.Contains(payloads, key) {
			r.payloads = append(r.payloads, object[key])
		} else {
			r.value(key, object[key])
		}
	}
}

func (r *rendering) line(key, text string) {
	if key != "" {
		r.WriteString(key)
		if r.WriteString(":"); len(text) > longText {
			r.WriteString("\n")
		} else if text != "" {
			r.WriteString(" ")
		}
	}
	if key != "" || text != "" {
		r.WriteString(text)
		r.WriteString("\n")
	}
}

// binary names the members of an object that hold an image, a sound or a document, in MCP's or a host's format.
func binary(object map[string]any) []string {
	var candidates []string
	switch kind, _ := object["type"].(string); {
	case slices.Contains([]string{"image", "input_image", "audio", "pdf", "parts", "document"}, kind):
		candidates = []string{"data", "file", "source", "image_url"}
	case object["isImage"] == true:
		candidates = []string{"stdout"}
	case object["uri"] != nil:
		candidates = []string{"blob"}
	default:
		candidates = []string{"inlineData", "image_data"}
	}
	return slices.DeleteFunc(candidates, func(key string) bool { return object[key] == nil })
}

// MaxFile keeps a file within one request, in base64 and with text beside it.
const MaxFile = proposals.MaxBytes * 5 / 8

// decodeFile reads base64, bare or in a data URL or an object. It returns nil for anything else.
func decodeFile(payload any) *proposals.File {
	if object, ok := payload.(map[string]any); ok {
		if payload = object["base64"]; payload == nil {
			payload = object["data"]
		}
	}
	text, _ := payload.(string)
	data, err := base64.StdEncoding.DecodeString(text[strings.LastIndex(text, ",")+1:])
	if err != nil || len(data) == 0 || len(data) > MaxFile {
		return nil
	}
	return &proposals.File{MediaType: http.DetectContentType(data), Data: data}
}
