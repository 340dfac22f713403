package server

import (
	"net/http"

	"gavel/verdicts/ledger"
)

func init() { route("GET /v1/key", (*Server).describeKey) }

// describeKey lets the gateway check an agent's key before it spends the provider's.
func (s *Server) describeKey(_ *http.Request, key ledger.Key) (any, error) {
	return map[string]string{"id": key.ID, "role": string(key.Role), "tenant": key.Tenant}, nil
}
