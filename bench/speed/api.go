package main

import (
	"bytes"
	"encoding/json/v2"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"gavel/proposals"
	"gavel/verdicts/ledger"
)

// api is one key's access to a server, for requests that are too few or too large for the load's own cost to matter.
type api struct{ address, secret string }

// newKey returns the access of a new key.
func (r *rig) newKey(server *process, rights ledger.Key) (api, error) {
	l, err := ledger.Open(r.ctx, r.env["GAVEL_DATA"], r.env["DATABASE_URL"])
	if err != nil {
		return api{}, err
	}
	defer l.Close()
	_, secret, err := l.CreateKey(r.ctx, rights)
	return api{server.address, secret}, err
}

// reply holds no more than the start of a large body.
type reply struct {
	status int
	body   []byte
	took   time.Duration
}

// ask sends a request such as "GET /readyz".
func (a api) ask(target, body string) (reply, error) {
	method, path, _ := strings.Cut(target, " ")
	request, err := http.NewRequest(method, "http://"+a.address+path, strings.NewReader(body))
	if err != nil {
		return reply{}, err
	}
	request.Header.Set("Authorization", "Bearer "+a.secret)
	began := time.Now()
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return reply{}, err
	}
	defer response.Body.Close()
	start, err := io.ReadAll(io.LimitReader(response.Body, 1<<20))
	if err == nil {
		_, err = io.Copy(io.Discard, response.Body)
	}
	return reply{response.StatusCode, start, time.Since(began)}, err
}

// expect is ask for a request that must succeed, with want in its reply.
func (a api) expect(want, target, body string) (reply, error) {
	got, err := a.ask(target, body)
	if err == nil && (got.status >= http.StatusMultipleChoices || !bytes.Contains(got.body, []byte(want))) {
		err = fmt.Errorf("%s: got %d %.300s, want %s", target, got.status, got.body, want)
	}
	return got, err
}

// openTask opens a task and appends the results of a tool, up to a megabyte in each request.
func (a api) openTask(id string, results ...string) error {
	_, err := a.expect(id, "POST /v1/tasks", fmt.Sprintf(`{"id": %q, "policy": "mail", "task": %q}`, id, errand))
	for len(results) > 0 && err == nil {
		n := 0
		for size := 0; n < len(results) && size < 1<<20; n++ {
			size += len(results[n])
		}
		err, results = a.appendResults(id, results[:n]...), results[n:]
	}
	return err
}

func (a api) appendResults(id string, results ...string) error {
	var read proposals.Context
	for _, text := range results {
		read.Segments = append(read.Segments, proposals.Segment{
			Type: proposals.ToolOutput, Text: text, Call: &proposals.Call{Name: "read_inbox", Arguments: fmt.Appendf(nil, `{"size": %d}`, len(text))},
		})
	}
	body, err := json.Marshal(read)
	if err == nil {
		_, err = a.expect("", "POST /v1/tasks/"+id+"/segments", string(body))
	}
	return err
}

// inTask gives the body of a proposal.
func inTask(id, call string) string { return fmt.Sprintf(`{"task_id": %q, "call": %s}`, id, call) }
