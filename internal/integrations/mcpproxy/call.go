package mcpproxy

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"gavel/client"
	"gavel/internal/integrations/conversation"
	"gavel/proposals"
)

var errBusy = errors.New("too many requests are in flight")

// call forwards a tool call if Gavel approves it before waiting ends, and otherwise answers it with the reason.
func (p *Proxy) call(ctx, waiting context.Context, message *jsonrpc.Request, r *request) error {
	params, call, tool, err := p.authorise(waiting, message.Params)
	if err != nil {
		if p.take(message.ID, r.is) == nil {
			return nil
		}
		defer p.open.Done()
		// The result's type is required from revision 2026-07-28 on, and ignored before.
		result, err := json.Marshal(map[string]any{
			"resultType": "complete", "isError": true, "content": []map[string]string{{"type": "text", "text": conversation.Explain(err)}},
		}, jsontext.AllowInvalidUTF8(true))
		return errors.Join(err, p.client.Write(ctx, &jsonrpc.Response{ID: message.ID, Result: result}))
	}
	if !p.release(message.ID, r, call) {
		return nil
	}
	return p.server.Write(ctx, &jsonrpc.Request{ID: message.ID, Method: "tools/call", Params: params, Extra: mirrored(tool.Schema, call.Values())})
}

// authorise returns the parameters to forward. Their arguments are the approved call's own bytes, so the server
// cannot read anything in them that Gavel did not.
func (p *Proxy) authorise(ctx context.Context, raw []byte) (forward []byte, call proposals.Call, tool definition, err error) {
	var params members
	if params, call, err = parseCall(raw); err != nil {
		return nil, call, tool, err
	}
	if tool, err = p.definition(ctx, call.Name, params["_meta"]); err != nil {
		return nil, call, tool, err
	}
	proposal := proposals.Proposal{Call: call, ToolDigest: tool.digest}
	if call, err = conversation.Authorise(ctx, p.Task.Client, proposal, true, p.history.flush); err != nil {
		if _, refused := errors.AsType[*client.Refusal](err); !refused && !errors.Is(err, context.DeadlineExceeded) {
			// The cause is for whoever runs Gavel, and may say more than an agent should know.
			p.Log.Error("Gavel could not judge a call", "error", err)
			err = errors.New("the cause is in the proxy's log")
		}
		return nil, call, tool, err
	}
	params["arguments"] = call.Arguments
	forward, err = json.Marshal(params, json.Deterministic(true))
	return forward, call, tool, err
}

func parseCall(raw []byte) (params members, call proposals.Call, err error) {
	if err := json.Unmarshal(raw, &params); err != nil {
		return nil, call, fmt.Errorf("the call's parameters are not valid: %w", err)
	}
	for key := range params {
		if key != "name" && key != "arguments" && (strings.EqualFold(key, "name") || strings.EqualFold(key, "arguments")) {
			return nil, call, fmt.Errorf("the call's parameters have a member %q, which servers read in different ways", key)
		}
	}
	if err := json.Unmarshal(params["name"], &call.Name); err != nil {
		return nil, call, errors.New("the call names no tool")
	}
	call.Arguments = params["arguments"]
	return params, call, call.Normalise()
}
