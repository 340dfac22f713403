package mcpproxy

import (
	"bytes"
	"encoding/base64"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"net/http"
	"strings"
)

// mirrored gives the HTTP headers that repeat the arguments which a tool's schema marks with x-mcp-header.
// They come from the approved call, so that a header can never say what the body does not.
func mirrored(schema jsontext.Value, arguments map[string]any) http.Header {
	var root map[string]any
	if !bytes.Contains(schema, []byte("x-mcp-header")) || json.Unmarshal(schema, &root) != nil {
		return nil
	}
	header := http.Header{}
	mirror(header, root, arguments)
	return header
}

func mirror(header http.Header, schema, arguments map[string]any) {
	properties, _ := schema["properties"].(map[string]any)
	for name, argument := range arguments {
		property, _ := properties[name].(map[string]any)
		if inner, ok := argument.(map[string]any); ok {
			mirror(header, property, inner)
		} else if suffix, ok := property["x-mcp-header"].(string); ok && argument != nil {
			header.Set("Mcp-Param-"+suffix, headerValue(fmt.Sprint(argument)))
		}
	}
}

// headerValue wraps in base64, as the protocol says, whatever a header cannot carry as it is.
func headerValue(text string) string {
	const open, end = "=?base64?", "?="
	if text != strings.TrimSpace(text) || strings.HasPrefix(text, open) || strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
		return open + base64.StdEncoding.EncodeToString([]byte(text)) + end
	}
	return text
}
