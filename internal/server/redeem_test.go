package server_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"

	"gavel/client"
	"gavel/internal/app"
	"gavel/internal/app/apptest"
	"gavel/internal/server"
	"gavel/prompts"
	"gavel/proposals"
	"gavel/verdicts"
	"gavel/verdicts/ledger"
)

func TestRedeemingWithTheProposalWorksOnce(t *testing.T) {
	t.Parallel()
	policy, err := prompts.Builtin("coding-agent")
	if err != nil {
		t.Fatal(err)
	}
	g := apptest.New(t, app.Config{Served: policy})
	web := httptest.NewServer(server.New(g.App))
	defer web.Close()
	_, secret := apptest.Key(t, g, ledger.Key{Role: ledger.Pipeline})
	c := client.New(web.URL, secret)
	submit := func(key, path string) (v verdicts.Verdict, call proposals.Call) {
		call = proposals.Call{Name: "Read", Arguments: []byte(`{"file_path":"` + path + `"}`)}
		if err := c.Do(t.Context(), http.MethodPost, "/v1/proposals?wait=30s&redeem=true", proposals.Proposal{IdempotencyKey: key, Call: call}, &v); err != nil {
			t.Fatal(err)
		}
		return v, call
	}
	first, call := submit("a", "main.go")
	again, _ := submit("a", "main.go")
	escalated, _ := submit("b", ".env")
	if !first.Redeemed || again.Redeemed || again.ID != first.ID || escalated.Redeemed {
		t.Errorf("first %+v, again %+v, escalated %+v", first, again, escalated)
	}
	if refused, _ := errors.AsType[*client.Error](c.Redeem(t.Context(), first.ID, call)); refused == nil || refused.Code != "already_redeemed" {
		t.Errorf("a second redemption: %v", refused)
	}
}
