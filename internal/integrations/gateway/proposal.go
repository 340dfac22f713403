package gateway

import (
	"cmp"
	"encoding/json/jsontext"
	"slices"

	"github.com/tidwall/gjson"

	"gavel/proposals"
)

// historyItems lists what the model had read or said when it made the calls of its last reply.
func (x *exchange) historyItems() []string {
	items := slices.Concat(x.earlier, forJudge(x.entries))
	for _, r := range x.turn.replies {
		items = append(items, x.said(filter(r.parts, passes))...)
	}
	return items
}

// proposal holds all that the calls of the last reply share.
func (x *exchange) proposal() proposals.Proposal {
	items := x.historyItems()
	p := proposals.Proposal{
		Policy:  x.config.Policy,
		Context: proposals.Context{Messages: jsontext.Value(list(items...)), Incomplete: x.incomplete},
	}
	if present(x.system) {
		p.System = jsontext.Value(x.system.Raw)
	}
	if user := cmp.Or(x.member("safety_identifier").Str, x.member("user").Str, x.member("metadata").Get("user_id").Str); len(user) <= proposals.MaxName {
		p.Actor.User = user
	}
	x.markSubAgent(&p.Context, items)
	if len(p.Messages) > proposals.MaxBytes*3/4 && p.Context.Normalise() == nil {
		// Screenshots soon outgrow a proposal. Without their bytes they count as files that Gavel cannot read.
		for i := range p.Segments {
			p.Segments[i].File = nil
		}
	}
	return p
}

// readCall keeps an item that is no call of the agent's own tools from passing for one. That of a remote MCP server
// is named after the server, and one of an unknown type after the type, with the whole item as its arguments.
func readCall(item string) proposals.Call {
	call, kind := proposals.ReadCall(jsontext.Value(item)), gjson.Get(item, "type").Str
	switch kind {
	case "", "function", "custom", "function_call", "custom_tool_call", "tool_use":
		return call
	case "mcp_approval_request":
		call.Name = gjson.Get(item, "server_label").Str + "." + call.Name
		return call
	case "shell_call", "local_shell_call", "apply_patch_call", "computer_call", "tool_search_call":
		if present(gjson.Get(item, "call_id")) {
			return call
		}
	}
	return proposals.Call{Name: kind, Arguments: jsontext.Value(item)}
}
