// Package rollout does what policy owners ask for: test, push, replay, shadow and activate versions of a policy, and
// explain verdicts. Each method takes the caller's key and enforces its role and tenant.
package rollout

import (
	"gavel/internal/policystore"
	"gavel/internal/spending"
	"gavel/verdicts/ledger"
)

// Service is safe for concurrent use.
type Service struct {
	ledger   *ledger.Ledger
	policies *policystore.Store
	engine   Engine
	meter    *spending.Meter
}

// New returns the service for the policies in a store.
func New(l *ledger.Ledger, policies *policystore.Store, engine Engine, meter *spending.Meter) *Service {
	return &Service{ledger: l, policies: policies, engine: engine, meter: meter}
}

// Served returns the name of the policy of keys that name none.
func (s *Service) Served() string { return s.policies.Served() }
