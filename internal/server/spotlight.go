package server

import (
	"net/http"

	"gavel/internal/refusal"
	"gavel/judge/spotlight"
	"gavel/verdicts/ledger"
)

func init() { route("POST /v1/spotlight", (*Server).spotlight) }

// spotlight marks text for a pipeline's own prompt, with the code that marks it for the judge. It stores nothing.
func (s *Server) spotlight(r *http.Request, _ ledger.Key) (any, error) {
	var request struct {
		Text string `json:"text"`
		Mode string `json:"mode"`
	}
	if err := decode(r, &request); err != nil {
		return nil, err
	}
	mode, err := spotlight.ParseMode(request.Mode)
	if err != nil {
		return nil, refusal.Invalidf("%v", err)
	}
	return map[string]string{"text": spotlight.Mark(mode, request.Text), "instruction": spotlight.Explain(mode)}, nil
}
