package prompts

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"strings"

	"gavel/internal/termtext"
)

// FormatTests writes a file of tests, under a comment of one line.
func FormatTests(comment string, tests ...Test) ([]byte, error) {
	var file bytes.Buffer
	fmt.Fprintf(&file, "# %s\ntests:\n", comment)
	var failed error
	line := func(prefix string, value any) {
		data, err := json.Marshal(value, json.Deterministic(true), jsontext.SpaceAfterColon(true), jsontext.SpaceAfterComma(true))
		if err != nil {
			failed = err
		}
		fmt.Fprintf(&file, "%s%s\n", prefix, escapeUnseen(string(data)))
	}
	for _, test := range tests {
		p := test.Proposal
		line("  - name: ", test.Name)
		line("    expect: ", test.Expect)
		if test.Reason != "" {
			line("    reason: ", test.Reason)
		}
		if len(test.Spent) > 0 {
			line("    spent: ", test.Spent)
		}
		line("    proposal:\n      call: ", p.Call)
		if p.Actor.User != "" || len(p.Actor.Scopes)+len(p.Actor.Attributes) > 0 {
			line("      actor: ", p.Actor)
		}
		if p.ToolDigest != "" {
			line("      tool_digest: ", p.ToolDigest)
		}
		if len(p.OfferedTools) > 0 {
			line("      offered_tools: ", p.OfferedTools)
		}
		if len(p.HiddenArguments) > 0 {
			line("      hidden_arguments: ", p.HiddenArguments)
		}
		if len(p.PendingCalls) > 0 {
			line("      pending_calls: ", p.PendingCalls)
		}
		if p.Incomplete {
			line("      incomplete: ", true)
		}
		if p.AllCalls {
			line("      all_calls: ", true)
		}
		prefix := "      segments:\n        - "
		for _, segment := range p.Segments {
			line(prefix, segment)
			prefix = "        - "
		}
	}
	return file.Bytes(), failed
}

// escapeUnseen writes the characters that a reader of JSON text would not see as escapes, which YAML reads too.
func escapeUnseen(text string) string {
	var escaped strings.Builder
	for _, r := range text {
		switch {
		case !termtext.Unseen(r):
			escaped.WriteRune(r)
		case r > 0xffff:
			fmt.Fprintf(&escaped, `\U%08x`, r)
		default:
			fmt.Fprintf(&escaped, `\u%04x`, r)
		}
	}
	return escaped.String()
}
