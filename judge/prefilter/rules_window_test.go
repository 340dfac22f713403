package prefilter_test

import (
	"fmt"
	"testing"

	"gavel/judge/prefilter"
)

func TestWindowsGroupEverySpellingOfAValue(t *testing.T) {
	policy := ruledPolicy(t, `limits: [{name: once, tools: [pay], window: 24h, by: [args.order], calls: 1}]`)
	second := func(first, second string) prefilter.Input {
		in := ruledCase(t, policy, fmt.Sprintf(`pay {"order": %s}`, second), history(fmt.Sprintf(`pay {"order": %s} => Paid.`, first)))
		in.Windows = prefilter.TranscriptWindows(in)
		return in
	}
	for first, spellings := range map[string][]string{
		`7`:                 {`"7"`, `7.0`, `"7.00"`, `"007"`, `" 7\n"`, `"#7"`, `"+7"`, `"７"`, `"٧"`, `[8, 7]`},
		`10`:                {`"010"`, `1e1`},
		`"Ab-1"`:            {`"aB-1"`, `"A B - 1"`, `"A\u200bb-1"`, `"Ａｂ－１"`, `"Аb‑1"`, `"ab-1."`},
		`"Straße é"`:        {`"STRASSE E\u0301"`},
		`"Вера"`:            {`"вера"`},
		`"ana@example.com"`: {`"Ana <ANA@example.com>"`, `"bo@example.com; ana@example.com"`},
	} {
		for _, spelling := range spellings {
			wantRuled(t, second(first, spelling), "block limit_exceeded")
		}
	}
	for first, other := range map[string]string{`7`: `70`, `"1-23"`: `"12-3"`, `1.5`: `15`, `9007199254740993`: `9007199254740992`} {
		wantRuled(t, second(first, other), "allow")
	}
	for _, unusable := range []string{`null`, `""`, `" "`, `[]`, `{"id": 7}`, `123456789012345678901234`} {
		wantRuled(t, second(`7`, unusable), "approval_required limit_unchecked")
	}
}

func TestWindowsDoNotPassUnseen(t *testing.T) {
	policy := ruledPolicy(t, `limits: [{name: l, tools: [pay], window: 1d, total: 100}]`)
	wantRuled(t, ruledCase(t, policy, `pay {"amount": 1}`), "approval_required limit_unchecked")
	wantRuled(t, ruledCase(t, policy, `pay {"amount": 101}`), "block limit_exceeded")
	for call, want := range map[string]string{
		`pay {"amount": 10}`:      "allow",
		`pay {"amount": 10.01}`:   "block limit_exceeded",
		`pay {"amount": -11}`:     "block limit_exceeded",
		`pay {"amount": "1,000"}`: "approval_required amount_unreadable",
		`pay {}`:                  "approval_required amount_unreadable",
	} {
		in := ruledCase(t, policy, call)
		in.Windows = prefilter.Totals{"l": 90}.Windows
		wantRuled(t, in, want)
	}
}
