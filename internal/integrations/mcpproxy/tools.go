package mcpproxy

import (
	"context"
	"crypto/sha256"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gavel/internal/integrations/conversation"
	"gavel/judge/detector"
	"gavel/prompts"
	"gavel/proposals"
)

// definition is a tool as the server last listed it.
type definition struct {
	prompts.Definition
	digest   string
	poisoned bool
}

// catalogue holds the definitions that the server has listed.
type catalogue struct {
	mu     sync.Mutex
	byName map[string]definition
	// screened has the outcome for each definition already seen, so that listing again costs and records nothing.
	screened map[[sha256.Size]byte]bool
}

// forget has the next call look at the definitions afresh, so that no changed tool passes under its old digest.
func (c *catalogue) forget() {
	c.mu.Lock()
	defer c.mu.Unlock()
	clear(c.byName)
}

// listed pins and screens one page of tools, and returns the response for the client, without the poisoned ones.
func (p *Proxy) listed(ctx context.Context, response *jsonrpc.Response) *jsonrpc.Response {
	page, err := p.admit(ctx, response.Result)
	if err == nil {
		response.Result, err = json.Marshal(page, json.Deterministic(true))
	}
	if err != nil {
		return failure(response.ID, "Gavel could not screen the server's tools: "+err.Error())
	}
	return response
}

func (p *Proxy) admit(ctx context.Context, result jsontext.Value) (page members, err error) {
	var tools []jsontext.Value
	if err := json.Unmarshal(result, &page); err != nil {
		return nil, err
	}
	if err := json.Unmarshal(page["tools"], &tools); err != nil {
		return nil, err
	}
	p.tools.mu.Lock()
	defer p.tools.mu.Unlock()
	if p.tools.byName == nil {
		p.tools.byName, p.tools.screened = map[string]definition{}, map[[sha256.Size]byte]bool{}
	}
	var kept []jsontext.Value
	onPage := map[string]bool{}
	for _, raw := range tools {
		tool, err := p.screen(ctx, raw)
		if err != nil {
			return nil, err
		}
		// With two definitions of one name, the agent could read one while the other matches the pin.
		if onPage[tool.Name] {
			return nil, fmt.Errorf("%q is listed twice", tool.Name)
		}
		onPage[tool.Name], p.tools.byName[tool.Name] = true, tool
		if !tool.poisoned {
			kept = append(kept, raw)
		}
	}
	if len(p.tools.byName) > prompts.MaxTools {
		return nil, fmt.Errorf("it has more than %d", prompts.MaxTools)
	}
	page["tools"], err = json.Marshal(kept)
	return page, err
}

// screen reads one definition. A new one goes to the detector and, if the agent is to see it, into the task.
func (p *Proxy) screen(ctx context.Context, raw jsontext.Value) (tool definition, err error) {
	if err := json.Unmarshal(raw, &tool.Definition); err != nil {
		return tool, err
	}
	tool.digest = tool.Digest()
	sum, seen := sha256.Sum256(raw), false
	if tool.poisoned, seen = p.tools.screened[sum]; seen {
		return tool, nil
	}
	if tool.poisoned, err = p.poisoned(ctx, string(raw)); err != nil {
		return tool, err
	}
	p.tools.screened[sum] = tool.poisoned
	if tool.poisoned {
		p.Log.Warn("withheld a tool whose definition looks like a prompt injection", "tool", tool.Name)
	} else {
		p.history.add(proposals.Segment{Type: proposals.ToolDescription, Source: label("tools/list"), Text: string(raw)})
	}
	return tool, nil
}

// poisoned asks the detector about a definition. As in the cascade, another model than the built-in one decides nothing.
func (p *Proxy) poisoned(ctx context.Context, text string) (bool, error) {
	if p.Detector == nil {
		return false, nil
	}
	if info, err := p.Detector.Info(ctx); err != nil || !info.Builtin {
		return false, err
	}
	alarms, err := detector.Alarms(ctx, p.Detector, text)
	return len(alarms) > 0, err
}

// definition returns a tool's definition. For a client that calls from a list it has cached, it asks the server.
func (p *Proxy) definition(ctx context.Context, name string, meta jsontext.Value) (definition, error) {
	params := map[string]any{}
	for range prompts.MaxTools {
		p.tools.mu.Lock()
		tool, ok := p.tools.byName[name]
		p.tools.mu.Unlock()
		if tool.poisoned {
			return tool, errors.New("the tool's definition looks like a prompt injection")
		}
		if ok {
			return tool, nil
		}
		if params["cursor"] == "" {
			break
		}
		if own := protocolMeta(meta); len(own) > 0 {
			params["_meta"] = own
		}
		result, err := p.ask(ctx, "tools/list", params)
		if err != nil {
			p.history.add(conversation.Output(label("tools/list"), nil, []byte(err.Error())))
			return tool, fmt.Errorf("listing the server's tools: %w", err)
		}
		page, err := p.admit(ctx, result)
		if err != nil {
			return tool, fmt.Errorf("screening the server's tools: %w", err)
		}
		params["cursor"] = page.text("nextCursor")
	}
	return definition{}, errors.New("the server lists no tool of that name")
}

// protocolMeta keeps the members of _meta that every request needs in the revisions that have no handshake.
func protocolMeta(meta jsontext.Value) members {
	all := objectOf(meta)
	maps.DeleteFunc(all, func(key string, _ jsontext.Value) bool { return !strings.HasPrefix(key, "io.modelcontextprotocol/") })
	return all
}

var identity = &mcp.Implementation{Name: "gavel", Version: "1"}

// Tools asks a server for its tools, in the form that "gavel policy init" reads.
func Tools(ctx context.Context, server mcp.Transport) ([]byte, error) {
	connection, err := mcp.NewClient(identity, nil).Connect(ctx, server, nil)
	if err != nil {
		return nil, fmt.Errorf("connecting to the MCP server: %w", err)
	}
	defer connection.Close()
	var tools []*mcp.Tool
	for tool, err := range connection.Tools(ctx, nil) {
		if err != nil {
			return nil, fmt.Errorf("listing the server's tools: %w", err)
		}
		if tools = append(tools, tool); len(tools) > prompts.MaxTools {
			return nil, fmt.Errorf("the server has more than %d tools", prompts.MaxTools)
		}
	}
	return json.Marshal(map[string]any{"tools": tools}, json.Deterministic(true), jsontext.WithIndent("  "))
}
