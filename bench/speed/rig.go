package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"gavel/internal/testenv"
	"gavel/judge/llm"
	"gavel/judge/session"
	"gavel/prompts"
	"gavel/verdicts/ledger"
)

// rig owns all that a measurement starts.
type rig struct {
	options
	ctx      context.Context
	dir      string
	cleanups []func()

	// env holds the settings of Gavel's processes.
	env    map[string]string
	secret string
	// asked counts the requests that the fake judge has had, and sent their bytes.
	asked, sent atomic.Int64
	// stores are Redis and any PostgreSQL, by name.
	stores map[string]*testenv.Server
	// link leads to PostgreSQL, if that is at a distance.
	link *testenv.Link
}

func (r *rig) stop() {
	for _, cleanup := range slices.Backward(r.cleanups) {
		cleanup()
	}
	r.cleanups = nil
}

const approval = `{"model": "fake", "choices": [{"finish_reason": "stop",
	"message": {"role": "assistant", "content": "{\"authorisation\": \"requested\", \"risk\": \"low\"}"}}]}`

// hurry, in a request, makes the fake judge answer at once.
const hurry = "Hurry."

// prepare starts Redis and a fake judge that approves after a delay, and makes a ledger with a key and the policies.
func (r *rig) prepare(delay time.Duration, policies ...*prompts.Policy) error {
	redis, err := testenv.StartRedis()
	if err != nil {
		return err
	}
	fake := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body) // The caller may have been killed.
		r.asked.Add(1)
		r.sent.Add(int64(len(body)))
		if !bytes.Contains(body, []byte(hurry)) {
			time.Sleep(delay)
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, approval)
	}))
	r.cleanups = append(r.cleanups, redis.Remove, fake.Close)
	r.stores = map[string]*testenv.Server{"Redis": redis}
	r.env = map[string]string{
		"GAVEL_DATA": filepath.Join(r.dir, "data"), "REDIS_URL": redis.URL, "GAVEL_RATE": "0",
		llm.EnvURL: fake.URL + "/v1", llm.EnvModel: "fake", llm.EnvConcurrency: "1000", // A risky call is read twice at once.
	}
	if r.Postgres {
		postgres, err := testenv.StartPostgres()
		if err != nil {
			return err
		}
		r.cleanups, r.env["DATABASE_URL"] = append(r.cleanups, postgres.Remove), postgres.URL
		r.stores["PostgreSQL"] = postgres
		if r.Distance > 0 {
			if r.link, err = testenv.NewLink(postgres.URL, r.Distance); err != nil {
				return err
			}
			r.cleanups, r.env["DATABASE_URL"] = append(r.cleanups, r.link.Close), r.link.URL
		}
	}
	return r.fillLedger(policies)
}

func (r *rig) fillLedger(policies []*prompts.Policy) error {
	l, err := ledger.Open(r.ctx, r.env["GAVEL_DATA"], r.env["DATABASE_URL"])
	if err != nil {
		return err
	}
	defer l.Close()
	model, err := llm.FromEnv(func(name string) string { return r.env[name] })
	if err != nil {
		return err
	}
	// A judge that approves everything would rightly fail its qualification.
	if err := (session.Qualification{Passed: true, Model: "fake"}).Save(r.ctx, l, model, policies[0]); err != nil {
		return err
	}
	if _, r.secret, err = l.CreateKey(r.ctx, ledger.Key{Role: ledger.Pipeline, Policies: []string{"*"}}); err != nil {
		return err
	}
	return l.Write(r.ctx, func(tx *ledger.Tx) error {
		for _, p := range policies {
			if _, err := tx.AddPolicyVersion(ledger.PolicyVersion{Name: p.Name, Version: p.Version, Files: p.Files}); err != nil {
				return err
			}
			if _, err := tx.SetPointer(ledger.Pointer{Name: p.Name, Active: p.Version}); err != nil {
				return err
			}
		}
		return nil
	})
}

// serve starts a server with the given number of workers of its own.
func (r *rig) serve(workers int) (*process, error) {
	return r.listen("/readyz", r.Gavel, "serve", "--workers", fmt.Sprint(workers), "--listen")
}

// pool starts a server with no workers and a worker process, and returns once they have given a verdict.
func (r *rig) pool(delay time.Duration, workers int) (server, worker *process, err error) {
	if err := r.prepareMail(delay); err != nil {
		return nil, nil, err
	}
	if server, err = r.serve(0); err != nil {
		return nil, nil, err
	}
	if worker, err = r.start(r.Gavel, "worker", "--workers", fmt.Sprint(workers)); err != nil {
		return nil, nil, err
	}
	_, err = r.drive(server, load{requests: r.mail(mailBytes), callers: 1, expect: judged})
	return server, worker, err
}

func (r *rig) writeFile(name string, data []byte) (string, error) {
	path := filepath.Join(r.dir, name)
	return path, os.WriteFile(path, data, 0o600)
}
