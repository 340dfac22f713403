// Package app assembles Gavel's services on one ledger: one each for pipelines, analysts and policy owners.
package app

import (
	"context"

	"gavel/internal/access"
	"gavel/internal/gate"
	"gavel/internal/policystore"
	"gavel/internal/review"
	"gavel/internal/rollout"
	"gavel/internal/spending"
	"gavel/prompts"
	"gavel/verdicts/ledger"
	"gavel/workers"
)

// Judge is the cascade, as the services use it.
type Judge interface {
	gate.Judge
	rollout.Engine
}

// Config is what an App is made of.
type Config struct {
	Ledger *ledger.Ledger
	Queue  *workers.Queue
	Judge  Judge
	// Served is the policy of keys that name none. It is nil in a process that only works.
	Served   *prompts.Policy
	Spending spending.Settings
	gate.Limits
}

// App is all that the API and the console can reach. It does not give out the ledger.
type App struct {
	Keys     *access.Keys
	Gate     *gate.Gate
	Review   *review.Service
	Rollout  *rollout.Service
	Spending *spending.Meter

	ledger *ledger.Ledger
}

// New stores the served and built-in policies in the ledger, and makes the services.
func New(ctx context.Context, c Config) (*App, error) {
	policies, err := policystore.Open(ctx, c.Ledger, c.Served)
	if err != nil {
		return nil, err
	}
	meter := spending.NewMeter(c.Ledger, c.Spending)
	g := gate.New(gate.Config{Ledger: c.Ledger, Queue: c.Queue, Judge: c.Judge, Policies: policies, Meter: meter, Limits: c.Limits})
	return &App{
		Keys: access.New(c.Ledger), Gate: g, Review: review.New(c.Ledger, policies, g), Rollout: rollout.New(c.Ledger, policies, c.Judge, meter),
		Spending: meter, ledger: c.Ledger,
	}, nil
}
