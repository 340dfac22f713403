package conversation_test

import (
	"strings"
	"testing"

	"gavel/internal/integrations/conversation"
)

func TestOutput(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("word ", 20)
	for _, c := range []struct {
		result, text string
		opaque       bool
	}{
		{`"a\nb"`, "a\nb\n", false},
		{`not JSON`, "not JSON\n", false},
		{`{"id":12345678901234567890,"keys too":[],"z":{"a":null}}`, "id: 12345678901234567890\nkeys too:\nz:\na:\n", false},
		{`{"a":"` + long + `","b":"` + long + `"}`, "a:\n" + long + "\nb:\n", false},
		{`{"type":"image","name":"a container"}`, "name: a container\ntype: image\n", false},
		{`[{"type":"image","data":"AAAA"},"caption"]`, "type: image\ncaption\n", true},
		{`{"type":"pdf","file":{"base64":"AAAA"}}`, "type: pdf\n", true},
		{`{"inlineData":{"data":"AAAA"}}`, "", true},
		{`{"uri":"file:///a","blob":"AAAA"}`, "uri: file:///a\n", true},
	} {
		if got := conversation.Output("tool", nil, []byte(c.result)); got.Text != c.text || got.Opaque != c.opaque {
			t.Errorf("%s: got %q, opaque %v", c.result, got.Text, got.Opaque)
		}
	}
}

func TestOutputCarriesItsOneFile(t *testing.T) {
	t.Parallel()
	const image = `{"type":"image","data":"iVBORw0KGgo="}`
	for result, want := range map[string]string{
		image: "image/png",
		`{"type":"pdf","file":{"base64":"JVBERi0xLjQ="}}`:                "application/pdf",
		`{"isImage":true,"stdout":"data:image/png;base64,iVBORw0KGgo="}`: "image/png",
		"[" + image + "," + image + "]":                                  "",
	} {
		got, kind := conversation.Output("tool", nil, []byte(result)), ""
		if got.File != nil {
			kind = got.File.MediaType
		}
		if !got.Opaque || kind != want {
			t.Errorf("%s: opaque %v, %q", result, got.Opaque, kind)
		}
	}
}
