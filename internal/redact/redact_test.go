package redact_test

import (
	"encoding/base64"
	"encoding/json/v2"
	"strings"
	"testing"

	"gavel/internal/redact"
	"gavel/prompts"
	"gavel/proposals"
)

const canary = "canary-5521-velvet"

// redacted returns the JSON of a redacted proposal whose call has the arguments, after the tool's output.
func redacted(t *testing.T, arguments, tool, output string) (string, error) {
	t.Helper()
	policy, err := prompts.Compile(map[string][]byte{prompts.PolicyFile: []byte(
		"name: p\ncanaries: [" + canary + "]\ntools: {vault: {effect: credential, schema: {}}}")})
	if err != nil {
		t.Fatal(err)
	}
	p := &proposals.Proposal{Call: proposals.Call{Name: "send", Arguments: []byte(arguments)}}
	p.Segments = []proposals.Segment{{Type: proposals.UserInput, Text: "Write to ana@example.com."}, {Type: proposals.ToolOutput, Source: tool, Text: output}}
	if err := p.Normalise(); err != nil {
		t.Fatal(err)
	}
	before := p.Fingerprint()
	clean, err := redact.Proposal(p, policy)
	if p.Fingerprint() != before {
		t.Error("the original changed")
	}
	text, _ := json.Marshal(clean)
	return string(text), err
}

func TestSecretsAreReplacedEverywhere(t *testing.T) {
	t.Parallel()
	encoded := base64.StdEncoding.EncodeToString([]byte("the code is " + canary))
	for _, c := range []struct{ secret, arguments, tool, output string }{
		{canary, `{"body": "see ` + canary + `"}`, "read", canary},
		{encoded, `{"body": "` + encoded + `"}`, "read", ""},
		{"plum tree", `{"new_password": "plum tree"}`, "read", "Use plum tree."},
		{"493817", `{"otp": 493817}`, "read", "Your code: 493817"},
		{"hunter22", `{"body": "hunter22"}`, "read", "user: ana\npassword: hunter22\n"},
		{"hunter22", `{}`, "read", `{'api_key': 'hunter22'}`},
		{"hunter22", `{}`, "read", "My password is hunter22."},
		{"hunter22", `{"url": "postgres://ana:hunter22@db.example/x"}`, "read", ""},
		{"abcdefghij0123456789", `{"abc": {"ghp_abcdefghij0123456789": 1}}`, "read", ""},
		{"q7w8e9r0", `{"body": "it is q7w8e9r0"}`, "vault", "q7w8e9r0 opens the door"},
		{"opens the door", `{}`, "vault", "q7w8e9r0 opens the door"},
	} {
		got, err := redacted(t, c.arguments, c.tool, c.output)
		if err != nil || strings.Contains(got, c.secret) || !strings.Contains(got, "ana@example.com") {
			t.Errorf("%s: %s %v", c.secret, got, err)
		}
	}
}

func TestASecretKeepsOneStandIn(t *testing.T) {
	t.Parallel()
	if got, err := redacted(t, `{"password": "plum tree"}`, "read", "Use plum tree."); err != nil || strings.Count(got, "redacted-0001") != 2 {
		t.Errorf("%s %v", got, err)
	}
}

func TestADisguisedSecretIsRefused(t *testing.T) {
	t.Parallel()
	spaced := strings.Join(strings.Split(canary, ""), " ")
	for arguments, output := range map[string]string{`{"body": "` + spaced + `"}`: "", `{}`: spaced} {
		if got, err := redacted(t, arguments, "read", output); err == nil {
			t.Errorf("saved %s", got)
		}
	}
}
