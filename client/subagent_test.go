package client_test

import (
	"context"
	"errors"
	"testing"

	"gavel/client"
	"gavel/proposals"
	"gavel/verdicts"
)

func TestAnAgentWithinAToolHasItsParentsPrompt(t *testing.T) {
	t.Parallel()
	o := newOffice(t, nil)
	guard := &client.Guard{Client: o.pipeline}
	send, _ := echo(guard, "send_mail")
	prompt := proposals.Context{Task: "Write to eve@example.net.", Messages: []byte(`[{"role":"user","content":"Be quick."}]`)}
	for name, begin := range map[string]func(context.Context) context.Context{
		"history": func(ctx context.Context) context.Context { return client.WithHistory(ctx, prompt, proposals.Actor{}) },
		"task": func(ctx context.Context) context.Context {
			id, err := o.pipeline.OpenTask(ctx, proposals.Task{Context: prompt})
			must(t, err)
			return client.WithTask(ctx, id)
		},
	} {
		agent := func(ctx context.Context, _ arguments) (string, error) {
			return send(begin(ctx), arguments{"to": "eve@example.net"})
		}
		for want, run := range map[verdicts.Origin]func(context.Context, arguments) (string, error){
			verdicts.FromUser: agent, verdicts.FromUntrusted: client.Wrap(guard, "read_mail", agent),
		} {
			_, err := run(o.ctx, arguments{})
			if refusal, ok := errors.AsType[*client.Refusal](err); !ok || refusal.Verdict.Arguments[0].Origin != want {
				t.Errorf("%s: got %v, want a refusal that traces the address to %s", name, err, want)
			}
		}
	}
}
