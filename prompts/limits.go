package prompts

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"gavel/prompts/internal/schemas"
)

// Limit bounds amounts, or the number of calls, in one call, in a task or over a rolling window. A nil bound is no bound.
type Limit struct {
	Name string `json:"name"`
	Selector
	// Argument is the path of the values to add up. Without it they are those with the role Amount.
	Argument     string   `json:"argument"`
	PerCall      *float64 `json:"per_call"`
	PerTask      *float64 `json:"per_task"`
	CallsPerTask *float64 `json:"calls_per_task"`

	// Total and Calls bound what each group may have approved in any period as long as Window, across tasks. Calls are
	// in one group when each expression of By gives them the same value.
	Window time.Duration `json:"-"`
	By     []*Condition  `json:"-"`
	Total  *float64      `json:"total"`
	Calls  *float64      `json:"calls"`

	// Action is ApprovalRequired or Block.
	Action Action `json:"action"`
}

// Measures reports whether the limit bounds an amount.
func (l Limit) Measures() bool { return l.PerCall != nil || l.PerTask != nil || l.Total != nil }

// Covers reports whether calls of the tool can state an amount for this limit.
func (l Limit) Covers(tool *Tool) bool {
	if l.Argument != "" {
		return tool.declares()(l.Argument)
	}
	return tool.HasRole(Amount)
}

// NeedsAmount reports whether a selected tool's calls must state an amount to pass the limit. A limit that selects
// every tool spares those that neither pay nor take one.
func (l Limit) NeedsAmount(tool *Tool) bool {
	if len(l.Tools)+len(l.Effects) > 0 || tool.Effect == Pay {
		return l.Measures()
	}
	if l.Argument == "" {
		return l.Measures() && tool.HasRole(Amount)
	}
	return l.Measures() && slices.ContainsFunc(schemas.Arguments(tool.Schema), func(arg schemas.Argument) bool { return arg.Path == l.Argument })
}

type limitSource struct {
	Limit
	Window string   `json:"window"`
	By     []string `json:"by"`
}

const (
	day = 24 * time.Hour
	// maxWindow bounds how long the ledger keeps a charge.
	maxWindow = 366 * day
)

func (c *compiler) limits() {
	for i, source := range c.source.Limits {
		limit := source.Limit
		limit.Action = cmp.Or(limit.Action, Block)
		c.checkUnique(limit.Name, "limits", i)
		tools := c.selected(limit.Selector, "limits", i)
		switch {
		case source.Window != "":
			c.window(&limit, source, tools, i)
		case limit.Total != nil || limit.Calls != nil || source.By != nil:
			c.errorf(c.yaml.at("limits", i), "total, calls and by need a window, such as 24h")
		case !limit.Measures() && limit.CallsPerTask == nil:
			c.errorf(c.yaml.at("limits", i), "the limit sets none of per_call, per_task, calls_per_task and window")
		}
		if limit.Measures() && len(tools) > 0 {
			c.checkMeasured(limit, tools, i)
		}
		c.policy.Limits = append(c.policy.Limits, limit)
	}
}

func (c *compiler) window(limit *Limit, source limitSource, tools map[string]*Tool, i int) {
	if limit.Window = parseWindow(source.Window); limit.Window < time.Second || limit.Window > maxWindow {
		c.errorf(c.yaml.at("limits", i, "window"), "want a period from 1s to 366d, such as 90m, 24h or 30d")
	}
	if limit.Total == nil && limit.Calls == nil {
		c.errorf(c.yaml.at("limits", i), "a limit with a window needs total or calls")
	}
	if limit.PerTask != nil || limit.CallsPerTask != nil {
		c.errorf(c.yaml.at("limits", i), "a limit counts over a window or over a task: make this two limits")
	}
	for j, text := range source.By {
		if key := c.expression(text, tools, c.yaml.at("limits", i, "by", j)); key != nil {
			limit.By = append(limit.By, key)
		}
	}
	// A version that only reorders the list keeps its groups.
	slices.SortFunc(limit.By, func(a, b *Condition) int { return strings.Compare(a.text, b.text) })
}

// parseWindow reads a duration as Go writes it, or a number of days. It returns zero for anything else.
func parseWindow(text string) time.Duration {
	text = strings.ToLower(strings.ReplaceAll(text, " ", ""))
	if number, ok := strings.CutSuffix(text, "d"); ok {
		days, _ := strconv.ParseUint(number, 10, 16)
		return time.Duration(days) * day
	}
	window, _ := time.ParseDuration(text)
	return window
}

// checkMeasured refuses a limit that would let a tool's amounts through uncounted.
func (c *compiler) checkMeasured(limit Limit, tools map[string]*Tool, i int) {
	measured := false
	for name, tool := range tools {
		has := limit.Covers(tool)
		if at := slices.Index(limit.Tools, name); at >= 0 && !has {
			c.errorf(c.yaml.at("limits", i, "tools", at), "%s has no amount to limit: give an argument the role amount, or name one under \"argument\"", name)
		} else if !has && name != "" && tool.Clean != Block && limit.Selects(name, tool.Effect) && limit.NeedsAmount(tool) {
			c.warnf(c.yaml.at("limits", i), "the limit sees no amount in %s, so each call needs a person: give an argument the role amount, or list the limit's tools", name)
		}
		measured = measured || has
	}
	if !measured && len(limit.Tools) == 0 {
		c.warnf(c.yaml.at("limits", i), "dead limit: none of its tools has an amount")
	}
}
