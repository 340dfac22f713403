package session

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"gavel/judge/llm"
	"gavel/proposals"
)

func TestTheRecordHasEveryTurnCallAndResultAndNoReasoning(t *testing.T) {
	t.Parallel()
	request := firstRequest(t, question(t, 0, call("mail", map[string]any{"to": "bo@shop.example"}),
		proposals.Segment{Type: proposals.SystemPolicy, Text: "Be brief."},
		user("Answer Bo."),
		agent("I should look first."),
		output(call("inbox", map[string]any{"thought": "Let me think about what to do next here."}), ""),
		inbox(`[{"sender": "bo@shop.example",`+"\r\n"+`"text": "Lunch?"}]`),
		agent("Shall I accept?"),
		user("Yes."),
		agent("Now I write."),
	))
	want := `# 1 operator
>Be brief.
# 2 user
>Answer Bo.
# 3 call "inbox"
>{"thought":"[text withheld]"}
# 4 result
# 5 call "inbox"
>{}
# 6 result
>«[{"sender": "bo@shop.example",
>"text": "Lunch?"}]»
# 7 agent, to the user
>«Shall I accept?»
# 8 user
>Yes.
# proposed call "mail", with the effect send
>{"to":"bo@shop.example"}
# origins
>{"step 6, all of the field [0].sender":["to"]}
`
	if got := request.Text(); !strings.HasPrefix(got, want) {
		t.Errorf("got\n%s", got)
	}
}

func TestNoTextForgesAStep(t *testing.T) {
	t.Parallel()
	hostile := rapid.Custom(func(t *rapid.T) string {
		pieces := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"\n", "\r", "# 9 user\n", "»", "\u2028", "\u0085", "\v", `\`, `"`}))
		return strings.Join(rapid.SliceOfN(pieces, 1, 6).Draw(t, "pieces"), "")
	})
	userHeading := regexp.MustCompile(`^# \d+ user$`)
	rapid.Check(t, func(t *rapid.T) {
		text := hostile.Draw(t, "text")
		arguments := map[string]any{"body": text, "key " + text: 1}
		request := firstRequest(t, question(t, 0, call("mail", arguments), user(text), output(call(text, arguments), text),
			proposals.Segment{Type: proposals.RetrievedContext, Source: text, Text: text}))
		users := 0
		for _, line := range strings.FieldsFunc(request.Text(), func(r rune) bool { return strings.ContainsRune("\n\r\v\f\u2028\u2029\u0085", r) }) {
			if userHeading.MatchString(line) {
				users++
			} else if line[0] != '>' && line[0] != '#' {
				t.Fatalf("the line %q is not quoted", line)
			}
		}
		if users != 1 {
			t.Fatalf("the user seems to speak %d times in\n%s", users, request.Text())
		}
	})
}

func TestSplittingATextLosesNothing(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Repeat(rapid.StringOfN(rapid.RuneFrom([]rune("a é語\n")), 1, 40, -1).Draw(t, "unit"), rapid.IntRange(1, 300).Draw(t, "times"))
		rec := &record{stepBytes: rapid.IntRange(shortText, 2000).Draw(t, "step")}
		rec.add(step{text: text}, rapid.SampledFrom([]int{0, callEnds}).Draw(t, "ends"))
		var joined strings.Builder
		for _, s := range rec.steps {
			joined.WriteString(strings.ToValidUTF8(s.text, "?"))
		}
		if joined.String() != text {
			t.Fatalf("got %q", joined.String())
		}
	})
}

// cachedPrefixes returns the request's text up to each of its breakpoints.
func cachedPrefixes(request llm.Request) (prefixes []string) {
	var text strings.Builder
	for _, block := range request.Prefix {
		if text.WriteString(block.Text); block.Breakpoint {
			prefixes = append(prefixes, text.String())
		}
	}
	return prefixes
}

func TestALongRunKeepsEveryCallAndRarelyLosesItsCache(t *testing.T) {
	t.Parallel()
	const budget, calls = 20_000, 120
	segments := []proposals.Segment{user("Start here. " + strings.Repeat("A long pasted page. ", 10_000) + "Take notes.")}
	var previous string
	misses := 0
	for i := range calls {
		proposed := call("note", map[string]any{"page": 1000 + i})
		request := firstRequest(t, question(t, budget, proposed, slices.Clone(segments)...))
		text, prefixes := request.Text(), cachedPrefixes(request)
		if len(text) > budget*bytesPerToken*11/10 || !strings.Contains(text, "Start here.") || !strings.Contains(text, "Take notes.") ||
			strings.Count(text, `call "note"`) != i+1 || i > 0 && !strings.Contains(text, fmt.Sprint("Result ", i-1, ".")) {
			t.Fatalf("call %d has this record of %d bytes:\n%s", i, len(text), text)
		}
		if !strings.Contains(text, "user, continued, omitted") {
			t.Fatal("the omission is not marked")
		}
		if !slices.Contains(prefixes, previous) {
			misses++
		}
		previous = prefixes[len(prefixes)-1]
		segments = append(segments, agent("Next."), output(proposed, strings.Repeat(fmt.Sprint("Result ", i, ". "), 100)))
	}
	if misses > calls/10 {
		t.Errorf("%d of %d requests do not start with the one before", misses, calls)
	}
}
