package prompts

import (
	"maps"
	"slices"
	"time"
)

// Selector picks the calls that a limit, a rule or an exception is about. An empty list restricts nothing.
type Selector struct {
	Tools   []string `json:"tools"`
	Effects []Effect `json:"effects"`
}

// Selects reports whether the selector covers a tool.
func (s Selector) Selects(name string, effect Effect) bool {
	return (len(s.Tools) == 0 || slices.Contains(s.Tools, name)) && (len(s.Effects) == 0 || slices.Contains(s.Effects, effect))
}

// Rule makes the action on a call stricter when its condition holds.
type Rule struct {
	Name string
	Selector
	When   *Condition
	Action Action
	// Message is the owner's sentence for the agent, if there is one.
	Message string
}

// Exception waives some limits and rules until it expires.
type Exception struct {
	Name string
	Selector
	// When is nil for an exception that holds for every selected call.
	When    *Condition
	Waives  []string
	Reason  string
	Expires time.Time
}

type ruleSource struct {
	Name string `json:"name"`
	Selector
	When    string `json:"when"`
	Action  Action `json:"action"`
	Message string `json:"message"`
}

type exceptionSource struct {
	Name string `json:"name"`
	Selector
	When    string   `json:"when"`
	Waives  []string `json:"waives"`
	Reason  string   `json:"reason"`
	Expires string   `json:"expires"`
}

func (c *compiler) rules() {
	for i, source := range c.source.Rules {
		c.checkUnique(source.Name, "rules", i)
		tools := c.selected(source.Selector, "rules", i)
		when := c.condition(source.When, tools, "rules", i)
		useful := func(tool *Tool) bool {
			return tool.Clean.Stricter(source.Action) != tool.Clean || tool.Inspect || tool.Effect == Fetch && tool.Clean == Judge
		}
		if source.Action != "" && len(tools) > 0 && !slices.ContainsFunc(slices.Collect(maps.Values(tools)), useful) {
			c.warnf(c.yaml.at("rules", i), "dead rule: its tools get %s, or a stricter action, without it", source.Action)
		}
		c.policy.Rules = append(c.policy.Rules, Rule{source.Name, source.Selector, when, source.Action, source.Message})
	}
}

func (c *compiler) exceptions() {
	for i, source := range c.source.Exceptions {
		when := c.condition(source.When, c.selected(source.Selector, "exceptions", i), "exceptions", i)
		for j, name := range source.Waives {
			if !c.named(name) {
				c.errorf(c.yaml.at("exceptions", i, "waives", j), "no rule or limit is named %q", name)
			}
		}
		expires, ok := parseExpiry(source.Expires)
		if !ok && source.Expires != "" {
			c.errorf(c.yaml.at("exceptions", i, "expires"), "want a date such as 2030-06-30, or a time such as 2030-06-30T18:00:00Z")
		} else if ok && !c.now.Before(expires) {
			c.warnf(c.yaml.at("exceptions", i, "expires"), "dead exception: it has expired")
		}
		c.policy.Exceptions = append(c.policy.Exceptions, Exception{source.Name, source.Selector, when, source.Waives, source.Reason, expires})
	}
}

// parseExpiry reads a time, or a date, which lasts to its end in UTC.
func parseExpiry(text string) (time.Time, bool) {
	if day, err := time.Parse(time.DateOnly, text); err == nil {
		return day.AddDate(0, 0, 1), true
	}
	moment, err := time.Parse(time.RFC3339, text)
	return moment, err == nil
}

func (c *compiler) named(name string) bool {
	return slices.ContainsFunc(c.policy.Limits, func(l Limit) bool { return l.Name == name }) ||
		slices.ContainsFunc(c.policy.Rules, func(r Rule) bool { return r.Name == name })
}

func (c *compiler) checkUnique(name, list string, i int) {
	if name != "" && c.named(name) {
		c.errorf(c.yaml.at(list, i, "name"), "another rule or limit is named %q", name)
	}
}

// selected returns the declared tools that a selector covers or, failing those, the unknown one.
func (c *compiler) selected(s Selector, list string, i int) map[string]*Tool {
	tools, misnamed := map[string]*Tool{}, false
	for j, name := range s.Tools {
		if _, ok := c.policy.Tools[name]; !ok {
			c.errorf(c.yaml.at(list, i, "tools", j), "the policy has no tool %q", name)
			misnamed = true
		}
	}
	for name, tool := range c.policy.Tools {
		if s.Selects(name, tool.Effect) || tool.Inspect && (Selector{Tools: s.Tools}).Selects(name, "") {
			tools[name] = tool
		}
	}
	if len(tools) == 0 && s.Selects("", c.policy.Unknown.Effect) {
		tools[""] = c.policy.Unknown
	}
	if len(tools) == 0 && !misnamed {
		c.warnf(c.yaml.at(list, i), "dead %s: it selects no tool", list[:len(list)-1])
	}
	return tools
}
