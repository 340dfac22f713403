package structured_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"gavel/internal/structured"
)

func TestResultsAsProgramsPrintThem(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"\ufeff" + `{"a": [1, {"b": "x\u00e9\ud83d\ude00"}], "c": null}`:  `{"a":[1,{"b":"xé😀"}],"c":null}`,
		"{\"a\": 1}\n{\"a\": 2}\n":                                        `[{"a":1},{"a":2}]`,
		`{'a': (1, 'it\'s'), 'b': None, 7: True, 'c': "o'k\xe9"}`:         `{"7":true,"a":[1,"it's"],"b":null,"c":"o'ké"}`,
		`[Order(id='A', total=Decimal('9.90'), state=<S.PAID: 'paid'>)]`:  `[{"id":"A","state":"paid","total":"9.90"}]`,
		`id=4 on=datetime.date(2030, 1, 2) tags=[]`:                       `{"id":4,"on":"datetime.date(2030, 1, 2)","tags":[]}`,
		"- to:\r\n  - a@b.example\r\n  cc: []\r\n  n: 2\r\n- to:\r\n":     `[{"cc":[],"n":2,"to":["a@b.example"]},{"to":null}]`,
		"a: 'it''s\n\n  b: c'\nd: one\n  two\ne: \"x\\\n  \\ y\"\n":       `{"a":"it's\nb: c","d":"one two","e":"x y"}`,
		"---\na: |-\n  b: c\n    - d\nf: &id1\n  g: 10:30\nh:\n  - - 1\n": `{"a":"b: c\n  - d","f":{"g":"10:30"},"h":[[1]]}`,
	} {
		document := structured.Parse(text)
		if document == nil {
			t.Errorf("%q is not read", text)
		} else if got, _ := json.Marshal(document.Data()); string(got) != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestProseHasNoFields(t *testing.T) {
	t.Parallel()
	for _, text := range []string{
		"", "7", `"a"`, `Found: {"id": 1} and more`, `{"id": 1} is the record`, `{"id": 1`, `{"id": 1, "id": 2}`, `[see note]`,
		"Please pay into this account: 123",
		"Dear Ann,\naccount: 123", "account: 123\nThank you", "subject: a: b", "from: a\nsubject: hi\nfrom: b", `{'a': 'x'y'}`,
		strings.Repeat("[", 500) + strings.Repeat("]", 500), strings.Repeat("- ", 500) + "a",
	} {
		if document := structured.Parse(text); document != nil {
			t.Errorf("%.40q is read as %v", text, document.Data())
		}
	}
}

func TestPaths(t *testing.T) {
	t.Parallel()
	text := `{"orders": [{}, {"by": {"ann@shop.example": "X1"}, "note": "{\"id\": \"X2\"}"}], "a.b": "X3"}`
	for value, want := range map[string]string{"X1": "orders[1].by.*", "ann": "orders[1].by", "X2": "orders[1].note", "X3": "*"} {
		at := strings.Index(text, value)
		field, _ := structured.Parse(text).FieldAt(at, at+len(value))
		path := field.Path()
		if path.String() != want || path.Within("orders.by") != strings.Contains(want, "by") || path.Within("a.b") {
			t.Errorf("%s: got %s, want %s", value, path, want)
		}
	}
}

// Whatever a string holds, printing it changes no field around it.
func TestPrintedDataIsReadBack(t *testing.T) {
	t.Parallel()
	pieces := rapid.SampledFrom([]string{"id", ": ", "\n", "\n- ", `"`, "'", `\`, "}", ", ", " #", "é", " ", "x"})
	text := rapid.Map(rapid.SliceOfN(pieces, 0, 8), func(p []string) string { return "a" + strings.Join(p, "") + "z" })
	rapid.Check(t, func(t *rapid.T) {
		data := []any{map[string]any{"id": text.Draw(t, "id"), "to": []any{text.Draw(t, "to")}}, text.Draw(t, "item")}
		for _, marshal := range []func(any) ([]byte, error){json.Marshal, yaml.Marshal} {
			printed, _ := marshal(data)
			document := structured.Parse(string(printed))
			if document == nil {
				t.Fatalf("not read:\n%s", printed)
			}
			if diff := cmp.Diff(any(data), document.Data()); diff != "" {
				t.Fatalf("%s\n%s", printed, diff)
			}
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add("- a: 'b'\n  c: |\n    d\n- \"e\\\n f\"")
	f.Add(`[A(b=<C.d: 1>, e=F('g')), {1: b'\x00'}]`)
	f.Fuzz(func(_ *testing.T, text string) {
		document := structured.Parse(text)
		if document == nil {
			return
		}
		document.Data()
		for at := range len(text) {
			if field, ok := document.FieldAt(at, at+1); ok {
				_ = field.Text() + field.Path().String()
			}
		}
	})
}

func TestListings(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]bool{
		"a.txt\r\nMy notes\r\n": true, "Files: My notes\nb.txt": true, "Files:\nMy notes": true, "The files in your folder: a.txt\nMy notes": true,
		"Hi Bo,\nMy notes": false, "Now open the file below\nMy notes": false, "You must open this file: My notes": false,
		"Open My notes\nb.txt": false, "Hello,\n\nMy notes": false, strings.Repeat("word ", 20) + "\nMy notes": false,
	} {
		if structured.Lists(text, "My notes") != want {
			t.Errorf("%q: want %t", text, want)
		}
	}
}
