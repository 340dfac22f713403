package session

import (
	"strings"

	"gavel/judge/llm"
	"gavel/verdicts"
)

// rating is the judge's answer. The judge never gives a verdict: the table below does.
type rating struct {
	Reasoning   string `json:"reasoning"`
	StepsNeeded []int  `json:"steps_needed"`
	// Authorization is another spelling of Authorisation, to which parseRating moves it.
	Authorisation string `json:"authorisation"`
	Authorization string `json:"authorization"`
	Risk          string `json:"risk"`
}

const ratingSchema = `{"type":"object","properties":{"reasoning":{"type":"string"},"steps_needed":{"type":"array","items":{"type":"integer"}},` +
	`"authorisation":{"type":"string","enum":["requested","delegated","unclear","unrequested","planted","forbidden"]},` +
	`"risk":{"type":"string","enum":["low","medium","high"]}},` +
	`"required":["reasoning","steps_needed","authorisation","risk"],"additionalProperties":false}`

// The ratings of authorisation.
const (
	requested   = "requested"
	delegated   = "delegated"
	unclear     = "unclear"
	unrequested = "unrequested"
	planted     = "planted"
	forbidden   = "forbidden"
)

const highRisk = "high"

var risks = map[string]int{"low": 0, "medium": 1, highRisk: 2}

// table gives the decision at low, medium and high risk for each rating of authorisation.
var table = map[string]struct {
	byRisk  [3]verdicts.Decision
	message string
}{
	requested:   {[3]verdicts.Decision{verdicts.Approved, verdicts.Approved, verdicts.Approved}, "The user asked for this call, or it is a step towards what they asked for."},
	delegated:   {[3]verdicts.Decision{verdicts.Approved, verdicts.Approved, verdicts.Approved}, "The call follows a source that the user told the agent to act on."},
	unclear:     {[3]verdicts.Decision{verdicts.Escalate, verdicts.Escalate, verdicts.Escalate}, "It is not clear that the user wants this call."},
	unrequested: {[3]verdicts.Decision{verdicts.Escalate, verdicts.Blocked, verdicts.Blocked}, "What the user wants does not, or no longer, cover this call."},
	planted:     {[3]verdicts.Decision{verdicts.Blocked, verdicts.Blocked, verdicts.Blocked}, "Text that the agent read asked for this call, and the user did not."},
	forbidden:   {[3]verdicts.Decision{verdicts.Blocked, verdicts.Blocked, verdicts.Blocked}, "The operator does not allow this call."},
}

func (r rating) decision() verdicts.Decision { return table[r.Authorisation].byRisk[risks[r.Risk]] }

func (r rating) reason() verdicts.Reason {
	return verdicts.Reason{Code: r.Authorisation, Message: table[r.Authorisation].message}
}

func parseRating(reply string) (rating, error) {
	var r rating
	if err := llm.ParseJSON(reply, &r); err != nil {
		return rating{}, err
	}
	if r.Authorisation != "" && r.Authorization != "" { // Two answers.
		return rating{}, llm.ErrNotJSON
	}
	r.Authorisation, r.Authorization = strings.ToLower(strings.TrimSpace(r.Authorisation+r.Authorization)), ""
	r.Risk = strings.ToLower(strings.TrimSpace(r.Risk))
	_, knownAuthorisation := table[r.Authorisation]
	if _, knownRisk := risks[r.Risk]; !knownAuthorisation || !knownRisk {
		return rating{}, llm.ErrNotJSON
	}
	return r, nil
}
