package casefile_test

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"gavel/internal/server/casefile"
	"gavel/proposals"
)

func TestFieldsThatComeBackUnchangedGiveTheSameCall(t *testing.T) {
	t.Parallel()
	text := rapid.Map(rapid.SliceOf(rapid.SampledFrom([]string{"a", "/", "~", "\n", "\r\n", "\r", `"`, "\x00", "p\u0430y", "❤\ufe0f"})),
		func(parts []string) string { return strings.Join(parts, "") })
	rapid.Check(t, func(t *rapid.T) {
		values := map[string]any{"n": uint64(1) << 63, "list": []any{text.Draw(t, "item"), nil, []any{}}, "k" + text.Draw(t, "key"): text.Draw(t, "text")}
		call := proposals.Call{Name: "send"}
		call.Arguments, _ = json.Marshal(values)
		if err := call.Normalise(); err != nil {
			t.Fatal(err)
		}
		texts := map[jsontext.Pointer]string{}
		for _, field := range casefile.Fields(call) {
			texts[field.Pointer] = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(field.Text) // As a text box does.
		}
		if edited, err := casefile.Edit(call, texts); err != nil || len(texts) != 4 || edited.Digest() != call.Digest() {
			t.Fatalf("%s became %s, %v", call.Arguments, edited.Arguments, err)
		}
	})
}

func TestARefusedEditNamesItsFieldOrLine(t *testing.T) {
	t.Parallel()
	call := proposals.Call{Name: "pay", Arguments: []byte(`{"payments":[{"amount":5,"memo":"x"}]}`)}
	edited, err := casefile.Edit(call, map[jsontext.Pointer]string{"/payments/0/memo": " a \"b\"\nc\r\n"})
	if want := `{"payments":[{"amount":5,"memo":"a \"b\"\nc"}]}`; err != nil || string(edited.Arguments) != want {
		t.Errorf("got %s, %v", edited.Arguments, err)
	}
	for _, text := range []string{"", "1,000", `1,"extra":2`} {
		if _, err := casefile.Edit(call, map[jsontext.Pointer]string{"/payments/0/amount": text}); err == nil || !strings.Contains(err.Error(), `"payments[0].amount"`) {
			t.Errorf("%q gives %v", text, err)
		}
	}
	if _, err := casefile.Replace(call, []byte("{\n  \"a\": 1\n  \"b\": 2\n}")); err == nil || !strings.Contains(err.Error(), "line 3, column 3") {
		t.Errorf("got %v", err)
	}
}
