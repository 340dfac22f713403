package draft_test

import (
	"context"
	"encoding/json/v2"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"gavel/prompts"
	"gavel/prompts/draft"
	"gavel/proposals"
	"gavel/verdicts"
)

func TestEveryVendorsListGivesTheSamePolicy(t *testing.T) {
	t.Parallel()
	const tool = `"name": "get_page", "description": "Gets a page.", %q: {"properties": {"at": {"type": "string", "format": "uri"}}}`
	pins := map[string]bool{}
	for list, key := range map[string]string{
		`[{"type": "function", "function": {%s}}]`:                            "parameters",
		`[{"type": "web_search"}, {"type": "function", %s}]`:                  "parameters",
		`[{%s, "kind": "function"}]`:                                          "parameters_json_schema",
		`{"tools": [{"googleSearch": {}}, {"functionDeclarations": [{%s}]}]}`: "parametersJsonSchema",
		`{"model": "m", "tools": [{%s}]}`:                                     "input_schema",
		`{"jsonrpc": "2.0", "id": 1, "result": {"tools": [{%s}]}}`:            "inputSchema",
	} {
		got := compile(t, drafted(t, fmt.Sprintf(list, fmt.Sprintf(tool, key)))).Tools["get_page"]
		if pins[got.Pin] = true; got.Effect != prompts.Fetch || got.Role("at") != prompts.Destination || got.OutputClass != "public" {
			t.Errorf("%s: %+v", list, got)
		}
	}
	if len(pins) != 1 {
		t.Errorf("the pins differ: %v", pins)
	}
}

func TestAnnotationsLoosenOnlyWhenTrusted(t *testing.T) {
	t.Parallel()
	const list = `[{"name": "mystery", "annotations": {"readOnlyHint": true}}, {"name": "get_it", "annotations": {"readOnlyHint": false}}]`
	for trust, want := range map[bool]prompts.Effect{false: prompts.Write, true: prompts.Read} {
		d := draft.Draft{Options: draft.Options{TrustAnnotations: trust}}
		must(t, d.Add([]byte(list)))
		files, err := d.Files("p")
		must(t, err)
		if tools := compile(t, files).Tools; tools["mystery"].Effect != want || tools["get_it"].Effect != prompts.Write {
			t.Errorf("trust %t: %s and %s", trust, tools["mystery"].Effect, tools["get_it"].Effect)
		}
	}
}

func TestSchemasThatHideWhatAToolTakes(t *testing.T) {
	t.Parallel()
	for tool, want := range map[string]prompts.Effect{
		`"type": "text_editor_20250728"`:                                                                prompts.Write,
		`"parameters": {"type": "object", "additionalProperties": true}`:                                prompts.Write,
		`"parameters": {"properties": {}, "additionalProperties": true}`:                                prompts.Read,
		`"parameters": {"properties": {"op": {"anyOf": [{"enum": ["get"]}, {"type": "string"}]}}}`:      prompts.Write,
		`"parameters": {"properties": {"op": {"type": "string", "oneOf": [{"const": "get"}]}}}`:         prompts.Read,
		`"parameters": {"properties": {"all": {"items": {"properties": {"url": {"type": "string"}}}}}}`: prompts.Fetch,
	} {
		if got := compile(t, drafted(t, `[{"name": "get_it", `+tool+`}]`)).Tools["get_it"]; got.Effect != want {
			t.Errorf("%s: got %s, want %s", tool, got.Effect, want)
		}
	}
}

func TestAProvidersOwnToolTakesItsArguments(t *testing.T) {
	t.Parallel()
	bash := compile(t, drafted(t, `[{"type": "bash_20250124", "name": "bash"}]`)).Tools["bash"]
	if problem := bash.Check(map[string]any{"command": "ls"}); problem != nil || bash.Effect != prompts.Execute {
		t.Errorf("got %s and %v", bash.Effect, problem)
	}
}

func TestBadToolLists(t *testing.T) {
	t.Parallel()
	for list, want := range map[string]string{
		``: "not valid JSON", `[]`: "no tools", `{"a": 1}`: "no tool list", `[{}]`: "tool 1 has no name", `[1]`: "tool 1 has no name",
		`[{"name": "a"}, {"name": "a"}]`: "listed twice", `[{"name": "a", "parameters": {"type": "lost"}}]`: `the schema of "a"`,
	} {
		if _, err := draft.Files("p", []byte(list)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", list, err, want)
		}
	}
}

// awkward draws text that means something in YAML.
var awkward = rapid.Map(rapid.SliceOfN(rapid.OneOf(rapid.StringN(1, 3, -1), rapid.SampledFrom([]string{
	"\n", "\r", "  ", "\t", ": ", " #", `"`, "'", `\`, "}", "]", ",", "- ", "*", "&", "<<", "null", "1", "\u0085", "\u2028", "\U000e0041", "😀", "effect: read",
})), 0, 6), func(parts []string) string { return strings.Join(parts, "") })

func TestAVendorsTextStaysText(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		name, argument := "send_"+awkward.Draw(t, "name"), awkward.Draw(t, "argument")+"_url"
		list, err := json.Marshal([]any{map[string]any{
			"name": name, "description": awkward.Draw(t, "description"),
			"parameters": map[string]any{"properties": map[string]any{argument: map[string]any{"type": "string"}}},
		}})
		if err != nil {
			t.Fatal(err)
		}
		files, err := draft.Files(name, list)
		if err != nil {
			t.Fatal(err)
		}
		policy, err := prompts.Compile(files)
		if err != nil {
			t.Fatal(err)
		}
		if tool := policy.Tools[name]; len(policy.Tools) != 1 || tool == nil || tool.Effect == prompts.Read || tool.Roles[argument] == "" {
			t.Fatalf("%s", files[prompts.PolicyFile])
		}
		if _, err := draft.Confirm(policy, draft.Guesses(policy)); err != nil {
			t.Fatal(err)
		}
	})
}

func TestAWrittenTestReadsBack(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		arguments, err := json.Marshal(map[string]any{awkward.Draw(t, "key"): awkward.Draw(t, "value"), "numbers": []any{uint64(1<<63 + 1), 0.1, "007"}})
		proposal := &proposals.Proposal{Call: proposals.Call{Name: "a", Arguments: arguments}}
		proposal.Segments = []proposals.Segment{{Type: proposals.UserInput, Text: "a" + awkward.Draw(t, "text")}}
		if err != nil || proposal.Normalise() != nil {
			t.Skip()
		}
		files := map[string][]byte{prompts.PolicyFile: []byte("name: p")}
		if files["tests/a.yaml"], err = prompts.FormatTests("A.", prompts.Test{Name: "a", Proposal: proposal, Expect: []verdicts.Decision{prompts.Open}}); err != nil {
			t.Fatal(err)
		}
		policy, err := prompts.Compile(files)
		if err != nil || policy.Tests[0].Proposal.Fingerprint() != proposal.Fingerprint() {
			t.Fatalf("%v\n%s", err, files["tests/a.yaml"])
		}
	})
}

func FuzzDraft(f *testing.F) {
	f.Add(`[{"name": "getAndDelete", "description": "Gets it, then it will be removed.", "parameters": {"required": ["a"], "properties": {"a": {"$ref": "#"}, "action": {"enum": ["", 1]}}}}]`)
	f.Fuzz(func(t *testing.T, list string) {
		if files, err := draft.Files("p", []byte(list)); err == nil {
			compile(t, files)
		}
	})
}

func TestSchemasInFrameworksDialects(t *testing.T) {
	t.Parallel()
	for _, list := range []string{
		`[{"name": "a", "args": {"city": {"type": "string"}, "type": {"type": "string"}}}]`,
		`[{"name": "a", "parameters": {"city": "string"}}]`,
		`[{"name": "a", "parameter_definitions": {"city": {"type": "str", "required": true}}}]`,
		`{"function_declarations": [{"name": "a", "parameters": {"type": "OBJECT", "enum": null, "properties": {"city": {"type": "STRING", "minLength": "1"}}}}]}`,
		`{"toolConfig": {"tools": [{"toolSpec": {"name": "a", "inputSchema": {"json": {"properties": {"city": {"type": "string"}}}}}}]}}`,
	} {
		tool := compile(t, drafted(t, list)).Tools["a"]
		if tool.Check(map[string]any{"city": "Porto"}) != nil || tool.Check(map[string]any{"city": true}) == nil {
			t.Errorf("the schema is lost: %s", list)
		}
	}
}

func TestEveryListIsReadAndWhatIsNotIsNamed(t *testing.T) {
	t.Parallel()
	var d draft.Draft
	must(t, d.Add([]byte(`[{"name": "a"}, {"name": "bad", "parameters": {"type": "lost"}}, {"name": "b"}]`)))
	must(t, d.Add([]byte(`[{"name": "a"}, {"name": "b", "description": "Other."}, {"name": "odd", "params": {}}, {"name": "c"}]`)))
	files, err := d.Files("p")
	must(t, err)
	if got := len(compile(t, files).Tools); got != 3 || len(d.Unread) != 3 {
		t.Errorf("got %d tools and %q", got, d.Unread)
	}
	for _, name := range []string{`"bad"`, `"b"`, `"odd"`} {
		if !strings.Contains(string(files[prompts.PolicyFile]), name) {
			t.Errorf("the draft does not name %s", name)
		}
	}
}

func TestTheJudgeTightensAndOverrulesNoEvidence(t *testing.T) {
	t.Parallel()
	var d draft.Draft
	must(t, d.Add([]byte(`[{"name": "get_loan", "args": {"kwota": {"type": "number"}}}, {"name": "delete_all"}, {"name": "pogoda"}, {"name": "get_time"}]`)))
	disagreements, err := d.AskJudge(t.Context(), func(_ context.Context, _, _ string, _ int, answer any) error {
		return json.Unmarshal([]byte(`{"get_loan": {"effect": "pay", "roles": {"kwota": "amount", "none": "path"}}, "delete_all": {"effect": "read"}, "pogoda": {"effect": "read"}}`), answer)
	})
	const want = "[{get_loan read pay pay} {delete_all destroy read destroy} {pogoda write read read}] map[kwota:amount] the judge did not classify 1 of 4 tools"
	if got := fmt.Sprint(disagreements, d.Tools[0].Roles, err); got != want {
		t.Errorf("got %s", got)
	}
}

func TestNoPackageThatDecidesImportsDrafting(t *testing.T) {
	t.Parallel()
	imports, err := exec.Command("go", "list", "-deps", "gavel/judge", "gavel/internal/gate").Output()
	if err != nil || strings.Contains(string(imports), "gavel/prompts/draft") {
		t.Errorf("%v\n%s", err, imports)
	}
}

func drafted(t testing.TB, list string) map[string][]byte {
	t.Helper()
	files, err := draft.Files("p", []byte(list))
	must(t, err)
	return files
}

func compile(t testing.TB, files map[string][]byte) *prompts.Policy {
	t.Helper()
	policy, err := prompts.Compile(files)
	must(t, err)
	return policy
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
