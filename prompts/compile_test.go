package prompts_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"gavel/prompts"
)

const payTool = "tools: {pay: {effect: pay, schema: {properties: {sum: {type: number}}}}}\n"

func TestProblems(t *testing.T) {
	t.Parallel()
	laughs := "a: &a0 [x, x]\n"
	for i := range 40 {
		laughs += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for text, want := range map[string]string{
		strings.Repeat("k: 1\n", 6000):    "over 5000 keys",
		strings.Repeat("k", 2000) + ": 1": "over 1024 bytes",
		"a: &a " + strings.Repeat("x", 1<<17) + "\nb: [" + strings.Repeat("*a, ", 500) + "]": "aliases written out",
		"name: q":                           `2:1: not valid YAML: mapping key "name" already defined`,
		"tools: [":                          "not valid YAML",
		"---\nlimits: []":                   "3:7: a second YAML document",
		"a: " + strings.Repeat("[", 1000):   "nested more than 64 deep",
		"a:\n" + strings.Repeat("- ", 1000): "nested more than 64 deep",
		laughs:                              "too large",
		"a: &a [*a]":                        "an alias with no anchor",
		"allow: {accounts: [12345]}":        "2:20: allow.accounts.0: put the number in quotes",
		"allow:\n  domains:":                "3:3: allow.domains: want a list, not nothing",
		"canaries: [short]":                 "2:12: canaries.0",
		"allow: {domains: []}":              "allow.domains is empty",
		"allow: {accounts: [a:b]}":          "quote text that holds a colon",
		"effects: {pay: block}":             "effects.pay: want a mapping, not text",
		"effects: {pay: {clean: block, tainted: allow}}":                                           "is laxer than in a clean one",
		"tools: {a: {schema: {}}}":                                                                 "2:9: tools.a lacks effect",
		"tools: {a: {effect: read, schema: {type: lost}}}":                                         "not valid JSON Schema: type",
		"tools: {a: {effect: read, schema: {$ref: 'file:///policy/other.json'}}}":                  "loads no schema from outside",
		"tools: {a: {effect: read, schema: {$ref: 'https://schemas.example/a'}}}":                  "loads no schema from outside",
		payTool + "limits: [{name: a, tools: [pay], per_call: 1}]":                                 "pay has no amount to limit",
		payTool + "limits: [{name: a, effects: [pay], per_call: 1}]":                               "dead limit",
		payTool + "limits: [{name: a, effects: [pay], per_task: 1}]":                               "sees no amount in pay",
		payTool + "allow: {accounts: [NL20]}":                                                      "allow.accounts cannot check pay",
		payTool + "limits: [{name: a, argument: sum}]":                                             "sets none of",
		payTool + "rules: [{name: a, tools: [pa], when: tainted, action: block}]":                  `no tool "pa"`,
		payTool + "rules: [{name: a, when: args.total > 1, action: block}]":                        "reads args.total",
		payTool + "rules: [{name: a, when: actor.usr == '', action: block}]":                       "undeclared reference",
		payTool + "rules: [{name: a, when: tool, action: block}]":                                  "must give true or false",
		payTool + "rules: [{name: a, when: tainted && 1 > 2, action: block}]":                      "never true",
		payTool + "rules: [{name: a, when: tainted, action: judge}]":                               "dead rule",
		payTool + "rules: [{name: a, when: tainted, action: allow}]":                               "rules.0.action",
		payTool + `rules: [{name: a, when: '"b" in facts', action: block}]`:                        `"b" is none of known`,
		payTool + `rules: [{name: a, when: 'values.exists(v, v.origin == "usr")', action: block}]`: `"usr" is none of user`,
		payTool + "rules: [&r {name: a, when: tainted, action: block}, *r]":                        "another rule or limit",
		payTool + "exceptions: [{name: a, waives: [b], reason: c, expires: 01/02/2030}]":           "want a date",
	} {
		problems, err := prompts.Lint(yaml(text), time.Now(), map[string]string{"known": ""})
		if err != nil || !strings.Contains(problems.Error(), want) {
			t.Errorf("%.90q: got %v %v, want %s", text, problems, err, want)
		}
	}
}

func TestActions(t *testing.T) {
	t.Parallel()
	policy := compile(t, yaml(`
effects: {destroy: {action: allow}, send: {tainted: block}}
tools:
  look: &tool {effect: read, schema: {}}
  drop: {<<: *tool, effect: destroy}
  mail: {<<: *tool, effect: send}
  sign: {<<: *tool, effect: write, clean: approval_required}
`))
	for name, want := range map[string]string{
		"look": "allow allow", "drop": "allow allow", "mail": "judge block", "sign": "approval_required approval_required", "other": "judge judge",
	} {
		if tool, _ := policy.Tool(name); fmt.Sprint(tool.Clean, " ", tool.Tainted) != want {
			t.Errorf("%s: got %s and %s, want %s", name, tool.Clean, tool.Tainted, want)
		}
	}
}

func TestSecretsComeFromTheEnvironment(t *testing.T) {
	t.Setenv("GAVEL_TEST_SET", "long-enough\n")
	t.Setenv("GAVEL_TEST_SHORT", "short")
	policy := compile(t, yaml("secrets: [GAVEL_TEST_SET, GAVEL_TEST_SHORT]\ncanaries: [0012345678]"))
	if !slices.Equal(policy.Secrets, []string{"0012345678", "long-enough"}) || !slices.Equal(policy.MissingSecrets, []string{"GAVEL_TEST_SHORT"}) {
		t.Errorf("secrets %q, missing %q", policy.Secrets, policy.MissingSecrets)
	}
}

func FuzzCompile(f *testing.F) {
	f.Add(payTool+"rules: [{name: a, when: args.sum > 1, action: block}]\nlimits: [{name: b, argument: sum, per_task: 1}]",
		"tests: [{name: a, expect: [OPEN], proposal: {call: {name: pay}}}]")
	f.Add("tools:\n  ? a\n  : &b {effect: read}\n  c: *b\n", "tests:\n- name: |\n    a\n  at: !!str x\n")
	f.Fuzz(func(t *testing.T, policy, tests string) {
		files := yaml(policy)
		files["tests/a.yaml"] = []byte(tests)
		compiled, err := prompts.Compile(files)
		if err != nil {
			return
		}
		for _, rule := range compiled.Rules {
			if rule.When == nil || rule.Action == "" {
				t.Errorf("an incomplete rule compiled: %+v", rule)
			}
		}
		for _, test := range compiled.Tests {
			if test.Proposal == nil || len(test.Expect) == 0 {
				t.Errorf("an incomplete test compiled: %+v", test)
			}
		}
	})
}
