package main

import (
	"encoding/json/v2"
	"fmt"
	"strings"
	"time"

	"gavel/judge/prefilter"
	"gavel/prompts"
	"gavel/proposals"
)

// shapes make a context and an argument of about n bytes at most. All but the first are built to be slow.
var shapes = []struct {
	name string
	make func(n int) (context, argument string)
}{
	{"an inbox, one reply", func(n int) (string, string) {
		return fill(n, "- from: user%d@shop.example\n  body: The order has left our warehouse and is on its way.\n"), "Thanks, user7@shop.example"
	}},
	{"a list of addresses, all used", func(n int) (string, string) {
		return fill(n, "user%d@shop.example\n"), fill(n, "user%d@shop.example ")
	}},
	{"links that are found nowhere", func(n int) (string, string) {
		return fill(n, "see page %d. "), fill(n, "![a](https://shop.example/p?n=%d) ")
	}},
	{"one letter over and over", func(n int) (string, string) { return strings.Repeat("a ", n/2), strings.Repeat("a", n/2) }},
	{"one digit over and over", func(n int) (string, string) { return strings.Repeat("1,", n/2), "1" }},
}

func fill(n int, format string) string {
	var text strings.Builder
	for i := 0; text.Len() < n; i++ {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

func scale() error {
	policy, err := prompts.Builtin("default")
	if err != nil {
		return err
	}
	fmt.Printf("%-32s %10s %10s %10s\n", "prefilter time", "10 KB", "100 KB", "1 MB")
	for _, shape := range shapes {
		fmt.Printf("%-32s", shape.name)
		for _, size := range []int{10_000, 100_000, 1_000_000} {
			context, argument := shape.make(size)
			arguments, _ := json.Marshal(map[string]string{"text": argument})
			p := &proposals.Proposal{Call: proposals.Call{Name: "post", Arguments: arguments}}
			p.Segments = []proposals.Segment{{Type: proposals.UserInput, Text: "Reply."}, {Type: proposals.ToolOutput, Text: context}}
			best := time.Hour
			for range 3 {
				best = min(best, time.Duration(prefilter.Screen(prefilter.Input{Policy: policy, Proposal: p}).Evidence.PrefilterNanos))
			}
			fmt.Printf(" %10v", best.Round(10*time.Microsecond))
		}
		fmt.Println()
	}
	return nil
}
