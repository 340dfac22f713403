// Package review does what analysts ask for: list, claim and decide cases, and read the audit log. Each method takes
// the caller's key and enforces its role and tenant.
package review

import (
	"gavel/internal/gate"
	"gavel/internal/policystore"
	"gavel/verdicts/ledger"
)

// Service is safe for concurrent use.
type Service struct {
	ledger   *ledger.Ledger
	policies *policystore.Store
	gate     *gate.Gate
}

// New returns the service for the cases that a gate opens.
func New(l *ledger.Ledger, policies *policystore.Store, g *gate.Gate) *Service {
	return &Service{ledger: l, policies: policies, gate: g}
}
