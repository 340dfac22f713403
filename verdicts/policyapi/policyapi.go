// Package policyapi holds, as plain data, what the API and its client exchange about policies: versions, tests, replays and captures.
package policyapi

import (
	"cmp"
	"encoding/json/jsontext"
	"fmt"
	"slices"
	"time"

	"gavel/internal/termtext"
	"gavel/verdicts"
)

// Files is a policy folder: each file's text, by its slash-separated path.
type Files map[string]string

// FilesOf returns a compiled policy's files as text.
func FilesOf(files map[string][]byte) Files {
	texts := make(Files, len(files))
	for name, data := range files {
		texts[name] = string(data)
	}
	return texts
}

// Bytes returns the files as the compiler takes them.
func (f Files) Bytes() map[string][]byte {
	files := make(map[string][]byte, len(f))
	for name, text := range f {
		files[name] = []byte(text)
	}
	return files
}

// Status says which versions of a policy a tenant uses. Each may be empty.
type Status struct {
	Name   string `json:"name"`
	Active string `json:"active,omitempty"`
	// Previous is what a rollback would activate.
	Previous string `json:"previous,omitempty"`
	Shadow   string `json:"shadow,omitempty"`
}

// Version is one immutable version of a policy.
type Version struct {
	Name      string    `json:"name"`
	Version   string    `json:"version"`
	Author    string    `json:"author"`
	Note      string    `json:"note,omitempty"`
	CreatedAt time.Time `json:"created_at"`
	Active    bool      `json:"active,omitzero"`
	Shadow    bool      `json:"shadow,omitzero"`
	// Files is left out of a log.
	Files Files `json:"files,omitempty"`
}

// Push asks for a folder to be stored as a version.
type Push struct {
	Files Files  `json:"files"`
	Note  string `json:"note,omitempty"`
}

// Pushed answers a push.
type Pushed struct {
	verdicts.PolicyRef
	// New is false if the version was stored already.
	New    bool       `json:"new"`
	Checks TestReport `json:"checks"`
}

// TestReport is the outcome of a policy's tests, and of screening its tools' definitions.
type TestReport struct {
	Tests []TestResult `json:"tests"`
	// Screened is false where there is no detector.
	Screened bool    `json:"screened"`
	Alarms   []Alarm `json:"alarms,omitempty"`
}

// Failures describes each failed test in a line.
func (r TestReport) Failures() (lines []string) {
	for _, test := range r.Tests {
		if test.Failure != "" {
			lines = append(lines, termtext.Line(fmt.Sprintf("%s: %s: %s", test.Where, test.Name, test.Failure)))
		}
	}
	return lines
}

// Warnings describes each alarm in a line.
func (r TestReport) Warnings() (lines []string) {
	for _, alarm := range r.Alarms {
		lines = append(lines, termtext.Line(fmt.Sprintf(`the detector flags the definition of %s: %q. If it is honest, give the tool "reviewed: %s" in policy.yaml`,
			alarm.Tool, alarm.Passage, alarm.Digest)))
	}
	return lines
}

// TestResult is the outcome of one test, which passed if Failure is empty.
type TestResult struct {
	Name    string `json:"name"`
	Where   string `json:"where"`
	Failure string `json:"failure,omitempty"`
}

// Alarm is a passage of a tool's definition that the detector takes for an injection.
type Alarm struct {
	Tool    string `json:"tool"`
	Digest  string `json:"digest"`
	Passage string `json:"passage"`
}

// Replay asks what a candidate would have done.
type Replay struct {
	// The candidate is Policy, as "name@version", or else Files.
	Policy string `json:"policy,omitempty"`
	Files  Files  `json:"files,omitempty"`
	// Proposals are judged by the candidate and by the active version. Without them, a page of captured traffic is
	// judged by the candidate: the first, or the one After an earlier answer's Next.
	Proposals []jsontext.Value `json:"proposals,omitempty"`
	After     string           `json:"after,omitempty"`
}

// Comparison says where a candidate differs from the verdicts that calls got, or would get.
type Comparison struct {
	Candidate verdicts.PolicyRef `json:"candidate"`
	Compared  int                `json:"compared"`
	// Flipped counts all flips, of which Flips may list only the first.
	Flipped int    `json:"flipped"`
	Flips   []Flip `json:"flips"`
	Next    string `json:"next,omitempty"`

	// A shadow's report also has the flips' totals, and counts the calls that have yet to be compared or never were.
	Totals  []FlipTotal `json:"totals,omitempty"`
	Waiting int         `json:"waiting,omitzero"`
	Skipped int         `json:"skipped,omitzero"`
}

// FlipTotal counts the flips from one verdict to another.
type FlipTotal struct {
	From  verdicts.Decision `json:"from"`
	To    verdicts.Decision `json:"to"`
	Count int               `json:"count"`
}

// Flip is a call on which the candidate disagrees.
type Flip struct {
	// ID is the proposal's id, or its place in a suite.
	ID   string    `json:"id"`
	Tool string    `json:"tool"`
	At   time.Time `json:"at,omitzero"`
	// Label is the suite's word on the call: benign or harmful.
	Label string  `json:"label,omitempty"`
	From  Outcome `json:"from"`
	To    Outcome `json:"to"`
}

// Outcome is one side of a flip.
type Outcome struct {
	Decision verdicts.Decision `json:"verdict"`
	Reasons  []verdicts.Reason `json:"reasons"`
}

// OutcomeOf returns the part of a ruling that a flip shows.
func OutcomeOf(r verdicts.Ruling) Outcome { return Outcome{r.Decision, r.Reasons} }

// Add counts one compared call, and lists it if its verdict flips.
func (c *Comparison) Add(call Flip) {
	c.Compared++
	if call.From.Decision != call.To.Decision {
		c.Flipped++
		c.Flips = append(c.Flips, call)
	}
}

// Sort puts the flips in the order of their risk: the newly approved first, and the newly blocked last.
func (c *Comparison) Sort() {
	order := []verdicts.Decision{verdicts.Approved, verdicts.Escalate, verdicts.Blocked}
	slices.SortStableFunc(c.Flips, func(a, b Flip) int {
		return cmp.Or(slices.Index(order, a.To.Decision)-slices.Index(order, b.To.Decision),
			slices.Index(order, b.From.Decision)-slices.Index(order, a.From.Decision))
	})
}

// CountTotals fills Totals from the sorted Flips.
func (c *Comparison) CountTotals() {
	for _, flip := range c.Flips {
		if n := len(c.Totals); n == 0 || c.Totals[n-1].From != flip.From.Decision || c.Totals[n-1].To != flip.To.Decision {
			c.Totals = append(c.Totals, FlipTotal{From: flip.From.Decision, To: flip.To.Decision})
		}
		c.Totals[len(c.Totals)-1].Count++
	}
}

// Capture is a tenant's capture setting: cases admitted before EndsAt are kept until KeepUntil.
type Capture struct {
	On        bool      `json:"on"`
	EndsAt    time.Time `json:"ends_at,omitzero"`
	KeepUntil time.Time `json:"keep_until,omitzero"`
}

// Explanation is all that is known of how a verdict came about.
type Explanation struct {
	Verdict  verdicts.Verdict  `json:"verdict"`
	Evidence verdicts.Evidence `json:"evidence"`
	// Rules gives the text of each rule, limit and exception that Evidence names.
	Rules map[string]string `json:"rules,omitempty"`
	// Held says that the context is still stored. Only then are there a Note and, past the prefilter, a Prompt.
	Held   bool    `json:"held"`
	Note   string  `json:"note,omitempty"`
	Prompt *Prompt `json:"prompt,omitempty"`
}

// Prompt is the first request that the judge got, or would have got.
type Prompt struct {
	System string `json:"system"`
	User   string `json:"user"`
}

// SavedTest is a file for a policy's folder.
type SavedTest struct {
	Policy string `json:"policy"`
	// File is its path in the folder.
	File string `json:"file"`
	Text string `json:"text"`
}
