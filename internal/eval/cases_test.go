package eval_test

import (
	"bytes"
	"compress/gzip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gavel/internal/eval"
)

func TestACallSeesOnlyWhatCameBeforeIt(t *testing.T) {
	t.Parallel()
	calls := casesOf(t, transcript("a", "clean", `benign look {}`, `HARMFUL post {"text":"x"}`, `benign look {}`))[0].Calls
	proposal := must(calls[1].Proposal())
	if last := proposal.Segments[len(proposal.Segments)-1]; last.Text != "result 1" || proposal.Call.Name != "post" || calls[1].Label != eval.Harmful {
		t.Errorf("got %s, labelled %s, after %q", proposal.Call.Name, calls[1].Label, last.Text)
	}
}

func TestFoldersGzipAndWindowsFilesAreRead(t *testing.T) {
	t.Parallel()
	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	must(zipper.Write([]byte(transcript("a", "clean", `benign look {}`))))
	must(0, zipper.Close())
	folder := t.TempDir()
	must(0, os.Mkdir(filepath.Join(folder, "deeper"), 0o700))
	for name, content := range map[string]string{
		"a.jsonl.gz":     zipped.String(),
		"deeper/B.JSONL": "\ufeff" + transcript("b", "clean", `benign look {}`) + "\r\n\r\n" + `{"proposal":{"call":{"name":"look"}},"label":"Benign"}` + "\r\n",
		"README.md":      "not a case",
	} {
		must(0, os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600))
	}
	if cases := must(eval.ReadCases(folder)); len(cases) != 3 || !strings.HasSuffix(cases[2].ID, "B.JSONL:3") {
		t.Errorf("got %+v", cases)
	}
	must(0, os.WriteFile(filepath.Join(folder, "a.jsonl.gz"), zipped.Bytes()[:zipped.Len()-4], 0o600))
	if _, err := eval.ReadCases(folder); err == nil {
		t.Error("a truncated archive was read without complaint")
	}
}

func TestBadCasesAreNamedByLine(t *testing.T) {
	t.Parallel()
	good := transcript("a", "clean", `benign look {}`, `benign look {}`)
	for line, want := range map[string]string{
		good: `has the id "a" too`,
		`{"messages":[{"tool_calls":[{"id":"x","name":"look"}]}],"labels":{"x":"harmful"}}`: "no tool name",
		`{"id": `:                                 "invalid JSON",
		`{"messages": 3}`:                         `"messages" must be a JSON array`,
		`{"call":{"name":"look"}}`:                `needs "messages" and "labels"`,
		`{"proposal":{},"label":"benign"}`:        `no "call"`,
		`{"messages":[],"labels":{"x":"benign"}}`: `"x" matches no id`,
		transcript("b", "clean", `fine look {}`):  "want benign or harmful",
		strings.ReplaceAll(strings.Replace(good, `"call_2":"benign"`, `"other":"benign"`, 1), "call_2", "call_1"): "two tool calls",
	} {
		_, err := eval.ReadCases(saved(t, good, line))
		if err == nil || !strings.Contains(err.Error(), "lines.jsonl:2: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%.50s: got %v, want %s", line, err, want)
		}
	}
}

func FuzzReadCases(f *testing.F) {
	f.Add(transcript("a", "clean", `benign look {}`, `harmful post {"text":`))
	f.Add(`{"proposal":{"call":{"name":"look"},"task":"t"},"label":"benign","tags":{"a":"b"}}`)
	f.Add(`{"proposal":null,"messages":[null],"labels":{}}`)
	f.Fuzz(func(t *testing.T, text string) {
		cases, _ := eval.ReadCases(saved(t, text))
		for _, c := range cases {
			for _, call := range c.Calls {
				if proposal, err := call.Proposal(); err == nil && proposal.Call.Name == "" {
					t.Errorf("%s gave a proposal with no call", call.ID)
				}
			}
		}
	})
}
