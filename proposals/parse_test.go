package proposals_test

import (
	"crypto/sha256"
	"encoding/json/v2"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"gavel/proposals"
)

func parse(t *testing.T, text string) *proposals.Proposal {
	t.Helper()
	p, err := proposals.Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func withArguments(arguments string) string {
	return `{"call":{"name":"f","arguments":` + arguments + `}}`
}

func TestRefusalsNameTheCause(t *testing.T) {
	t.Parallel()
	for input, want := range map[string]string{
		`{"call":`:                         "ends too soon",
		`[]`:                               "want a JSON object",
		`{"task":"x"}`:                     "no call",
		`{"call":{"name":3}}`:              `"call.name" must be a string`,
		`{"call":{"name":"f","input":{}}}`: `unknown field "call.input"`,
		`{"call":{"name":"f","Name":"g"}}`: `unknown field "call.Name"`,
		`{"call":{"name":"f"},"call":{"name":"g"}}`: `duplicate key "call"`,
		`{"call":{"name":"f\u001b"}}`:               "cannot be printed",

		withArguments(`{"to":1,"to":2}`):                `duplicate key "to"`,
		withArguments(`"{\"to\":1,\"t\\u006f\":2}"`):    `duplicate key "to"`,
		withArguments(`{"a":[{"to":1,"TO":2}]}`):        "letter case",
		withArguments(`{"task":1,"taſK":2}`):            "letter case",
		withArguments(`[1]`):                            "want a JSON object",
		withArguments(`"{} {}"`):                        "after top-level value",
		withArguments(`{"n":9007199254740993.0}`):       "would lose digits",
		withArguments(`{"n":1e999}`):                    "would lose digits",
		withArguments(`{"s":"\ud800"}`):                 "invalid JSON",
		withArguments(`{"a":` + nested(70) + `}`):       "nested deeper",
		withArguments(`{"a":[` + ones(100_001) + `1]}`): "more than 100000",

		`{"call":{"name":"f"},"messages":"hello"}`:                                   "messages: want a JSON array",
		`{"call":{"name":"f"},"segments":[{"text":"x"}]}`:                            "segments[0]: no type",
		`{"call":{"name":"f"},"segments":[{"type":"memory","trust":"very"}]}`:        `unknown trust "very"`,
		`{"call":{"name":"f"},"task_id":"t","task":"x"}`:                             "task_id",
		`{"call":{"name":"f"},"idempotency_key":"` + strings.Repeat("k", 300) + `"}`: "idempotency_key is longer",
	} {
		if _, err := proposals.Parse([]byte(input)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s: got %v, want %q", input, err, want)
		}
	}
	if _, err := proposals.Parse(make([]byte, proposals.MaxBytes+1)); !errors.Is(err, proposals.ErrTooLarge) {
		t.Errorf("past the size limit: got %v", err)
	}
}

func nested(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }

func ones(n int) string { return strings.Repeat("1,", n) }

func TestDigestIsOverCanonicalJSON(t *testing.T) {
	t.Parallel()
	want := fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(`{"arguments":{"a":[4.5,1e+30,"é"],"b":12345678901234567891},"name":"f"}`)))
	for _, arguments := range []string{
		`{"b": 12345678901234567891, "a": [4.50, 1E30, "\u00e9"]}`,
		`" {\"a\":[4.5,1e30,\"é\"],\"b\":12345678901234567891}"`,
	} {
		if got := parse(t, withArguments(arguments)).Call.Digest(); got != want {
			t.Errorf("%s: got %s, want %s", arguments, got, want)
		}
	}
}

func TestDigestTellsEveryIntegerApart(t *testing.T) {
	t.Parallel()
	digits := rapid.StringMatching(`[1-9][0-9]{15,40}`)
	rapid.Check(t, func(r *rapid.T) {
		stem := digits.Draw(r, "stem")
		a, b := parse(t, withArguments(`{"n":`+stem+`1}`)).Call, parse(t, withArguments(`{"n":`+stem+`2}`)).Call
		if a.Digest() == b.Digest() || fmt.Sprint(a.Values()["n"]) != stem+"1" {
			r.Fatalf("a digit was lost: %s", a.Arguments)
		}
	})
}

func TestFingerprintBindsAllButTheKey(t *testing.T) {
	t.Parallel()
	base := parse(t, `{"idempotency_key":"a","call":{"name":"f"},"task":"x"}`).Fingerprint()
	if parse(t, `{"task":"x","call":{"name":"f","arguments":"{}"},"idempotency_key":"b"}`).Fingerprint() != base {
		t.Error("the key or the spelling changed the fingerprint")
	}
	for _, other := range []string{`"task":"y"`, `"task":"x","policy":"p"`, `"task":"x","actor":{"scopes":[]}`} {
		if parse(t, `{"call":{"name":"f"},`+other+`}`).Fingerprint() == base {
			t.Errorf("%s left the fingerprint as it was", other)
		}
	}
}

func TestLeavesKeepDataOutOfPaths(t *testing.T) {
	t.Parallel()
	call := parse(t, withArguments(`{"split":{"ann@x.example":5},"to":[{"name":"Bo"}],"cc":null}`)).Call
	want := []proposals.Leaf{
		{Path: "split[#0][key]", Text: "ann@x.example"}, {Path: "split[#0]", Text: "5", Number: true}, {Path: "to[0].name", Text: "Bo"},
	}
	if diff := cmp.Diff(want, proposals.Leaves(call.Values())); diff != "" {
		t.Error(diff)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(openAI)
	f.Add(anthropic)
	f.Add(`{"call":{"name":"f","arguments":"{\"a\":1.0}"},"segments":[{"type":"tool_output","call":{"name":"g","arguments":"{"}}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		p, err := proposals.Parse([]byte(text))
		if err != nil {
			return
		}
		stored, err := json.Marshal(p)
		if err != nil {
			t.Fatalf("an accepted proposal cannot be stored: %v", err)
		}
		if again := parse(t, string(stored)); again.Call.Digest() != p.Call.Digest() || len(again.Segments) != len(p.Segments) {
			t.Fatalf("it reads back differently: %s", stored)
		}
	})
}
