package mcpproxy

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"slices"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"gavel/prompts"
)

// respond answers a client's request from the servers that it concerns.
func (g *group) respond(r *jsonrpc.Request) *jsonrpc.Response {
	params := objectOf(r.Params)
	switch r.Method {
	case "server/discover":
		// A server that has answered this refuses the handshake which an older one needs. The client falls back on that.
		return &jsonrpc.Response{Error: &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "begin with initialize"}}
	case "initialize":
		return g.introduce(r)
	case "tools/list", "prompts/list", "resources/list":
		return g.list(r, strings.TrimSuffix(r.Method, "/list"))
	case "resources/templates/list":
		return g.list(r, "resourceTemplates")
	case "tools/call", "prompts/get":
		return g.byName(r, params, params)
	case "completion/complete":
		if ref := objectOf(params["ref"]); ref["name"] != nil {
			return g.byName(r, params, ref)
		}
	case "ping":
		return result(members{})
	}
	if owner, ok := g.owners.Load(params.text("uri")); ok {
		return owner.(*member).call(g.ctx, r)
	}
	// Nothing says whose request it is, so the first server that can answer it does.
	responses := g.each(r.Method != "subscriptions/listen", func(ctx context.Context, m *member) *jsonrpc.Response { return m.call(ctx, r) })
	return responses[max(0, slices.IndexFunc(responses, succeeded))]
}

// byName passes a request to the server whose prefix a name has, without the prefix. Named is params, or its "ref".
func (g *group) byName(r *jsonrpc.Request, params, named members) *jsonrpc.Response {
	prefix, name, _ := strings.Cut(named.text("name"), separator)
	i := slices.IndexFunc(g.members, func(m *member) bool { return m.name == prefix })
	if i < 0 || name == "" {
		return failure(r.ID, "no server has that name")
	}
	if named.set("name", name); r.Method == "completion/complete" {
		params.set("ref", named)
	}
	return g.members[i].call(g.ctx, &jsonrpc.Request{ID: r.ID, Method: r.Method, Params: params.encode(), Extra: r.Extra})
}

// each asks all servers at once, and returns their responses in order.
func (g *group) each(limited bool, ask func(context.Context, *member) *jsonrpc.Response) []*jsonrpc.Response {
	ctx := g.ctx
	if limited {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, g.Patience)
		defer cancel()
	}
	responses := make([]*jsonrpc.Response, len(g.members))
	var all sync.WaitGroup
	for i, m := range g.members {
		all.Go(func() { responses[i] = ask(ctx, m) })
	}
	all.Wait()
	return responses
}

// introduce merges the servers' capabilities and instructions, under the oldest revision that any of them chose.
func (g *group) introduce(r *jsonrpc.Request) *jsonrpc.Response {
	responses := g.each(true, func(ctx context.Context, m *member) *jsonrpc.Response { return m.call(ctx, r) })
	var merged members
	var instructions []string
	capabilities := map[string]members{}
	for i, response := range responses {
		if !succeeded(response) {
			g.Log.Error("a server is left out", "server", g.members[i].name, "error", response.Error)
			_ = g.members[i].Close()
			continue
		}
		own := objectOf(response.Result)
		if merged == nil {
			merged = own
		}
		if own.text("protocolVersion") < merged.text("protocolVersion") {
			merged["protocolVersion"] = own["protocolVersion"]
		}
		for name, details := range objectOf(own["capabilities"]) {
			if capabilities[name] == nil {
				capabilities[name] = members{}
			}
			for key, value := range objectOf(details) {
				if capabilities[name][key] == nil || value.Kind() == 't' {
					capabilities[name][key] = value
				}
			}
		}
		if text := own.text("instructions"); text != "" {
			instructions = append(instructions, g.members[i].name+": "+text)
		}
	}
	if merged == nil {
		return responses[0]
	}
	// Tasks would have to be routed by their ids.
	delete(capabilities, "tasks")
	merged.set("capabilities", capabilities)
	merged.set("instructions", strings.Join(instructions, "\n\n"))
	merged.set("serverInfo", identity)
	return result(merged)
}

// list joins all pages of all servers' lists into one. A server with no such list adds nothing.
func (g *group) list(r *jsonrpc.Request, key string) *jsonrpc.Response {
	var mu sync.Mutex
	items := map[*member][]members{}
	responses := g.each(true, func(ctx context.Context, m *member) *jsonrpc.Response {
		own, last := g.pages(ctx, m, r, key)
		mu.Lock()
		defer mu.Unlock()
		items[m] = own
		return last
	})
	first := slices.IndexFunc(responses, succeeded)
	if first < 0 {
		return responses[0]
	}
	var all []members
	for _, m := range g.members {
		for _, item := range items[m] {
			if key == "resources" {
				g.owners.LoadOrStore(item.text("uri"), m)
			} else if key != "resourceTemplates" {
				item.set("name", m.name+separator+item.text("name"))
			}
			all = append(all, item)
		}
	}
	page := objectOf(responses[first].Result)
	delete(page, "nextCursor")
	page.set(key, all)
	return result(page)
}

// pages returns the items of one server's list, and its last response.
func (g *group) pages(ctx context.Context, m *member, r *jsonrpc.Request, key string) (items []members, last *jsonrpc.Response) {
	params := objectOf(r.Params)
	for range prompts.MaxTools {
		if last = m.call(ctx, &jsonrpc.Request{ID: g.newID(), Method: r.Method, Params: params.encode()}); !succeeded(last) {
			break
		}
		page := objectOf(last.Result)
		var more []jsontext.Value
		_ = json.Unmarshal(page[key], &more) // What is no list has no items.
		for _, item := range more {
			items = append(items, objectOf(item))
		}
		if params["cursor"] = page["nextCursor"]; params.text("cursor") == "" {
			break
		}
	}
	return items, last
}

func succeeded(response *jsonrpc.Response) bool { return response.Error == nil }

func result(value members) *jsonrpc.Response { return &jsonrpc.Response{Result: value.encode()} }
