package casefile

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"gavel/internal/termtext"
	"gavel/verdicts"
)

var origins = map[verdicts.Origin]string{
	verdicts.FromUser:      "from the user",
	verdicts.FromTrusted:   "trusted",
	verdicts.FromUntrusted: "untrusted",
	verdicts.FromModel:     "written by the agent",
}

var outcomes = map[verdicts.Outcome]string{
	verdicts.Approve:   "Approved",
	verdicts.Deny:      "Denied",
	verdicts.Modify:    "Modified and approved",
	verdicts.Expired:   "Expired, and so denied",
	verdicts.Withdrawn: "Withdrawn",
}

// Outcome says how a review ended.
func Outcome(o verdicts.Outcome) string { return outcomes[o] }

// Describe says in a few words where a value came from.
func Describe(t verdicts.Trace) string {
	words := origins[t.Origin]
	if t.Kind != "" {
		words = t.Kind + " " + words
	}
	if t.Source != "" && (t.Origin == verdicts.FromUntrusted || t.Origin == verdicts.FromTrusted) {
		words += " · " + termtext.Line(t.Source)
	}
	switch {
	case t.Field == "" || t.Field == "*": // A key that may be data has no name to show.
	case t.WholeField:
		words += " · field " + termtext.Line(t.Field)
	default:
		words += " · within " + termtext.Line(t.Field)
	}
	if t.Encoding != "" {
		words += " · " + t.Encoding
	}
	if t.Confirmed {
		words += " · confirmed by the user"
	}
	return words
}

// Ratings lists what the judge concluded, if it was asked.
func Ratings(judge *verdicts.Session) (ratings []string) {
	if judge == nil {
		return nil
	}
	for _, rating := range [][2]string{
		{"authorisation", judge.Authorisation}, {"risk", judge.Risk}, {"authorisation without the untrusted text", judge.SecondReading},
	} {
		if rating[1] != "" {
			ratings = append(ratings, rating[0]+": "+termtext.Line(strings.ReplaceAll(rating[1], "_", " ")))
		}
	}
	return ratings
}

// Headline gives a case's summary in one line.
func Headline(s *verdicts.Summary) string {
	if s == nil {
		return ""
	}
	var parts []string
	for _, value := range s.Values {
		parts = append(parts, fmt.Sprintf("%s=%s", Reveal(value.Path), Reveal(value.Text)))
	}
	if s.More > 0 {
		parts = append(parts, fmt.Sprintf("and %d more", s.More))
	}
	if s.User != "" {
		parts = append(parts, "for "+Reveal(s.User).String())
	}
	return strings.Join(parts, " ")
}

// Erased says why a case comes without its values and its context.
func Erased(c *verdicts.Case) string {
	const advice = ` "gavel policy capture" keeps those of the calls that come next.`
	if c.Verdict.Decision == verdicts.Escalate {
		return "The values, the context and the judge's note were erased when the review closed." + advice
	}
	return "Capture was off, or its time is up, so the values, the context and the judge's note are not kept." + advice
}

// Duration gives a length of time in its two largest units, or to two digits below a minute.
func Duration(d time.Duration) string {
	const day = 24 * time.Hour
	twoUnits := func(large, small time.Duration, first, second string) string {
		if d%large < small {
			return fmt.Sprintf("%d%s", d/large, first)
		}
		return fmt.Sprintf("%d%s %d%s", d/large, first, d%large/small, second)
	}
	twoDigits := func(unit time.Duration, name string) string {
		rounded, _ := strconv.ParseFloat(strconv.FormatFloat(float64(d)/float64(unit), 'g', 2, 64), 64)
		return fmt.Sprint(rounded, name)
	}
	switch {
	case d >= 2*day:
		return twoUnits(day, time.Hour, "d", "h")
	case d >= time.Hour:
		return twoUnits(time.Hour, time.Minute, "h", "m")
	case d >= time.Minute:
		return twoUnits(time.Minute, time.Second, "m", "s")
	case d >= time.Second:
		return twoDigits(time.Second, "s")
	case d >= time.Millisecond:
		return twoDigits(time.Millisecond, "ms")
	case d > 0:
		return twoDigits(time.Microsecond, "µs")
	}
	return "0s"
}
