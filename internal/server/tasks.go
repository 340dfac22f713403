package server

import (
	"net/http"

	"gavel/proposals"
	"gavel/verdicts/ledger"
)

func init() {
	route("POST /v1/tasks", (*Server).openTask)
	route("POST /v1/tasks/{id}/segments", (*Server).appendTask)
	route("DELETE /v1/tasks/{id}", (*Server).closeTask)
}

func (s *Server) openTask(r *http.Request, key ledger.Key) (any, error) {
	var task proposals.Task
	if err := decode(r, &task); err != nil {
		return nil, err
	}
	id, err := s.app.Gate.OpenTask(r.Context(), key, task)
	return reference{id}, err
}

func (s *Server) appendTask(r *http.Request, key ledger.Key) (any, error) {
	var read proposals.Context
	if err := decode(r, &read); err != nil {
		return nil, s.app.Gate.RefuseContext(r.Context(), key, r.PathValue("id"), err)
	}
	return nil, s.app.Gate.AppendTask(r.Context(), key, r.PathValue("id"), read)
}

func (s *Server) closeTask(r *http.Request, key ledger.Key) (any, error) {
	return nil, s.app.Gate.CloseTask(r.Context(), key, r.PathValue("id"))
}
