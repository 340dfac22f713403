package gateway

import (
	"cmp"
	"encoding/json/jsontext"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"gavel/proposals"
)

// earlierItems lists what the model had read or said before this turn.
func (x *exchange) earlierItems() []string { return slices.Concat(x.earlier, forJudge(x.entries)) }

// turnItems lists what it has said in this turn, and what the provider's own tools have told it.
func (x *exchange) turnItems() []string {
	var items []string
	for _, r := range x.turn.replies {
		items = append(items, x.said(filter(r.parts, passes))...)
	}
	return items
}

// history is all that came before a turn.
type history struct {
	proposals.Context
	// callsMade counts its calls, and those that the agent has dropped from it.
	callsMade int
}

func (x *exchange) readHistory() (history, error) {
	c, err := readContext(x.system.Raw, x.earlierItems())
	return history{c, x.callsMade(c)}, err
}

func readContext(system string, items []string) (proposals.Context, error) {
	for i, item := range items {
		// Limits count a remote MCP server's call under the name by which it was judged.
		if strings.Contains(item, `"mcp_call"`) && gjson.Get(item, "type").Str == "mcp_call" {
			items[i] = set(item, "name", quote(remoteName(item)))
		}
	}
	c := proposals.Context{System: jsontext.Value(system), Messages: jsontext.Value(list(items...))}
	if err := c.Normalise(); err != nil {
		return c, invalidf("Gavel cannot read this conversation, so its tool call is withheld: %v", err)
	}
	return c, nil
}

// proposal holds all that the calls of the last reply share.
func (x *exchange) proposal() (proposals.Proposal, error) {
	p := proposals.Proposal{Policy: x.config.Policy}
	earlier, err := x.history()
	if err != nil {
		return p, err
	}
	latest, err := readContext("", x.turnItems())
	if err != nil {
		return p, err
	}
	p.Segments, p.PendingCalls = slices.Concat(earlier.Segments, latest.Segments), slices.Concat(earlier.PendingCalls, latest.PendingCalls)
	if x.incomplete || earlier.Incomplete || latest.Incomplete || len(p.PendingCalls) > 0 {
		p.MarkTextMissing()
	}
	dropOldFiles(p.Segments)
	if strings.Contains(x.r.UserAgent(), "pydantic-ai") {
		proposals.MarkToolContent(p.Segments)
	}
	// A sub-agent has no user turns to tell a reply from.
	reused := false
	if p.SubAgent = x.isSubAgent(); !p.SubAgent {
		p.Segments, reused = x.splitReplies(p.Segments)
	}
	if p.SubAgent || reused {
		p.Task = x.usersRequest()
	}
	if reused || earlier.LacksCalls() || latest.LacksCalls() || earlier.callsMade > countCalls(earlier.Context) {
		p.MarkCallsMissing()
	}
	if user := cmp.Or(x.member("safety_identifier").Str, x.member("user").Str, x.member("metadata").Get("user_id").Str); len(user) <= proposals.MaxName {
		p.Actor.User = user
	}
	return p, nil
}

// dropOldFiles keeps screenshots from outgrowing a proposal. A file without its bytes counts as unreadable.
func dropOldFiles(segments []proposals.Segment) {
	size := 0
	for i, segment := range slices.Backward(segments) {
		if segment.File != nil {
			if size += len(segment.File.Data); size > proposals.MaxBytes/2 {
				segments[i].File = nil
			}
		}
	}
}

func remoteName(item string) string {
	return gjson.Get(item, "server_label").Str + "." + gjson.Get(item, "name").Str
}

// readCall keeps an item that is no call of the agent's own tools from passing for one. That of a remote MCP server
// is named after the server, and one of an unknown type after the type, with the whole item as its arguments.
func readCall(item string) proposals.Call {
	call, kind := proposals.ReadCall(jsontext.Value(item)), gjson.Get(item, "type").Str
	switch kind {
	case "", "function", "custom", "function_call", "custom_tool_call", "tool_use":
		return call
	case "mcp_approval_request":
		call.Name = remoteName(item)
		return call
	case "shell_call", "local_shell_call", "apply_patch_call", "computer_call", "tool_search_call":
		if present(gjson.Get(item, "call_id")) {
			return call
		}
	}
	return proposals.Call{Name: kind, Arguments: jsontext.Value(item)}
}
