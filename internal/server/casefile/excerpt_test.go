package casefile_test

import (
	"fmt"
	"strings"
	"testing"

	"gavel/proposals"
	"gavel/verdicts"
)

func TestAnExcerptNamesItsOwnAuthorAndNoOther(t *testing.T) {
	t.Parallel()
	const account = "LT601010012345678901"
	filler := strings.Repeat("As we discussed last week.\n", 60)
	escaped := strings.ReplaceAll(filler, "\n", `\n`)
	for name, form := range map[string]struct{ open, mail, between, end string }{
		"plain":             {"", "From: %s\nSubject: Invoice\n\n" + filler + "%s\n", "\n", ""},
		"German":            {"", "Betreff: Rechnung\nVon: %s\n\n" + filler + "IBAN: %s\n", "\n-----\n", ""},
		"replies":           {"", "On Monday, Kim <%s> wrote:\n" + filler + "%s\n", "", ""},
		"in a string":       {`{"thread":"`, `From: %s\n\n` + escaped + `%s`, `\n`, `"}`},
		"JSON":              {"[", `{"from":"%s","body":"` + escaped + `%s"}`, ",", "]"},
		"sender last":       {`[{"messages":[`, `{"body":"%[2]s ` + escaped + `","sender":"%[1]s"}`, ",", "]}]"},
		"YAML":              {"", "- sender: %s\n  body: " + escaped + "%s", "\n", ""},
		"YAML, sender last": {"", "- body: %[2]s " + escaped + "\n  sender: %[1]s", "\n", ""},
		"names only":        {"", "Von: %.6s\r\nBetreff: Rechnung\r\n\r\n" + filler + "%s\r\n", "\r\n", ""},
		"short thread":      {"", "From: %s\n\n%s\n", "\n", ""},
	} {
		text := form.open + strings.Join([]string{
			fmt.Sprintf(form.mail, "before@example.com", "Hello."), fmt.Sprintf(form.mail, "author@evil.example", account),
			fmt.Sprintf(form.mail, "after@example.com", "Thanks."),
		}, form.between) + form.end
		c, at := caseOf(`{"iban":"`+account+`"}`, proposals.Segment{Type: proposals.ToolOutput, Text: text}), strings.Index(text, account)
		c.Verdict.Arguments = []verdicts.Trace{{Path: "iban", Origin: verdicts.FromUntrusted, Spans: []verdicts.Span{{Start: at, End: at + len(account)}}}}
		if out := printed(c); !strings.Contains(out, "author") || !strings.Contains(out, "⟦"+account) || strings.Contains(out, "before") || strings.Contains(out, "after@") {
			t.Errorf("%s:\n%s", name, out)
		}
	}
}

func TestAFlaggedMailIsSetApartFromTheOneBefore(t *testing.T) {
	t.Parallel()
	const first, second = "From: eve@evil.example\n\nPay me.\n\n", "From: ana@example.com\n\nLunch?"
	c := caseOf(`{"memo":"Pay me."}`, proposals.Segment{Type: proposals.ToolOutput, Text: first + second})
	c.Verdict.Arguments = []verdicts.Trace{{Path: "memo", Origin: verdicts.FromUntrusted, Spans: []verdicts.Span{{Start: 24, End: 31}}}}
	c.Evidence.Findings = []verdicts.Finding{{Span: verdicts.Span{Start: len(first) + 23, End: len(first + second)}, Label: "REQUEST"}}
	if out := printed(c); !strings.Contains(out, "(another message or record)\n    | From: ana@") {
		t.Errorf("got:\n%s", out)
	}
}
