package server

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json/v2"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"gavel/internal/app"
	"gavel/internal/app/apptest"
	"gavel/internal/testenv"
	"gavel/judge"
	"gavel/judge/prefilter"
	"gavel/prompts"
	"gavel/verdicts"
	"gavel/verdicts/ledger"

	"github.com/jackc/pgx/v5"
)

// released is what the first release said about the ledger that it wrote. See testdata/first-release/write.sh.
type released struct {
	Pipeline string            `json:"pipeline"`
	Owner    string            `json:"owner"`
	Revoked  string            `json:"revoked"`
	IDs      map[string]string `json:"ids"`
	Answers  map[string]any    `json:"answers"`
}

func unzip(t *testing.T, name string) []byte {
	file, err := os.ReadFile("testdata/first-release/" + name + ".gz")
	must(t, err)
	reader, err := gzip.NewReader(bytes.NewReader(file))
	must(t, err)
	data, err := io.ReadAll(reader)
	must(t, err)
	return data
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestTheFirstReleasesLedgerOpensWhole(t *testing.T) {
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) {
		t.Parallel()
		dir := t.TempDir()
		must(t, os.WriteFile(filepath.Join(dir, ledger.FileName), unzip(t, "sqlite"), 0o600))
		checkUpgrade(t, testenv.Open(t, dir, ""), unzip(t, "sqlite.json"))
	})
	t.Run("postgres", func(t *testing.T) {
		t.Parallel()
		url := testenv.Postgres(t)
		conn, err := pgx.Connect(t.Context(), url)
		must(t, err)
		_, err = conn.Exec(t.Context(), string(unzip(t, "postgres")))
		must(t, errors.Join(err, conn.Close(t.Context())))
		checkUpgrade(t, testenv.Open(t, "", url), unzip(t, "postgres.json"))
	})
}

// approvingJudge approves whatever the rules leave to the judge.
type approvingJudge struct{ *judge.Cascade }

func (approvingJudge) Continue(_ context.Context, _ prefilter.Input, screened prefilter.Result) verdicts.Ruling {
	if screened.Action == prompts.Judge {
		screened.Decision, screened.Stage = verdicts.Approved, verdicts.StageJudge
	}
	return screened.Ruling
}

func checkUpgrade(t *testing.T, l *ledger.Ledger, answers []byte) {
	var old released
	must(t, json.Unmarshal(answers, &old))
	// These are the only times that the release would not set a century ahead.
	must(t, l.Write(t.Context(), func(tx *ledger.Tx) error {
		soon := ledger.Millis(tx.Now.Add(time.Hour))
		_, open := tx.Exec(`UPDATE pending SET deadline = $1`, soon)
		_, captured := tx.Exec(`UPDATE raw SET keep_until = $1 WHERE keep_until > 0`, soon)
		return errors.Join(open, captured)
	}))
	served, err := prompts.Compile(map[string][]byte{"policy.yaml": []byte("name: shop")})
	must(t, err)
	config := app.Config{Ledger: l, Served: served, Judge: approvingJudge{&judge.Cascade{}}}
	a := apptest.Still(t, config)
	o := &office{Server: New(a.App), app: a, t: t}
	path := func(method, name, rest string) string { return method + " /v1/proposals/" + old.IDs[name] + rest }

	// The built-in policies come with the binary.
	listed := old.Answers["policies"].(map[string]any)
	listed["policies"] = slices.DeleteFunc(listed["policies"].([]any), func(p any) bool { return p.(map[string]any)["name"] != "shop" })
	for target, before := range old.Answers {
		var now any
		must(t, json.Unmarshal(o.ask(200, old.Owner, "GET /v1/"+target, "").body, &now))
		if !holds(now, before) {
			t.Errorf("%s was\n%v\nand is\n%v", target, before, now)
		}
	}

	a = apptest.New(t, config)
	o.Server = New(a.App)
	o.ask(401, old.Revoked, "GET /v1/cases", "")
	o.ask(200, old.Pipeline, path("GET", "open", "?wait=1m"), "").has(`"verdict":"APPROVED","stage":"judge"`, `"task_id":"live"`)
	o.ask(200, old.Pipeline, path("GET", "open_for_a_person", "?wait=1m"), "").has(`"verdict":"ESCALATE"`, `"approval_required"`)

	o.ask(200, old.Pipeline, "POST /v1/proposals", `{"idempotency_key":"first","call":{"name":"read"},"task":"Read it."}`).has(old.IDs["approved"])
	sign := func(form string) string { return `{"call":{"name":"sign","arguments":{"form":"` + form + `"}}}` }
	digest := o.ask(200, old.Pipeline, path("GET", "case", ""), "").field("digest")
	o.ask(200, old.Owner, path("POST", "case", "/review"), `{"decision":"approve","digest":"`+digest+`"}`)
	for name, form := range map[string]string{"case": "case", "allowed": "allowed", "modified": "another"} {
		o.ask(200, old.Pipeline, path("POST", name, "/redeem"), sign(form))
	}
	o.ask(200, old.Pipeline, "POST /v1/proposals?wait=1m", `{"task_id":"live",`+sign("denied")[1:]).has(old.IDs["denied"], `"deny"`)
	o.ask(409, old.Pipeline, path("POST", "denied", "/redeem"), sign("denied"))
	o.ask(409, old.Pipeline, path("POST", "redeemed", "/redeem"), `{"call":{"name":"pay","arguments":{"amount":70}}}`).has("already_redeemed")

	o.ask(200, old.Pipeline, "POST /v1/proposals", `{"task_id":"live","call":{"name":"pay","arguments":{"amount":31,"to":"accounts@example.net"}}}`).
		has("limit_exceeded", `"origin":"untrusted"`)
	o.ask(200, old.Pipeline, "POST /v1/tasks", `{"id":"closed","task":"Again."}`)
	o.ask(200, old.Pipeline, "POST /v1/proposals?wait=1m", `{"task_id":"closed","call":{"name":"read"}}`).has(`"tainted":true`)
	o.ask(200, old.Owner, path("GET", "blocked", "/explanation"), "").has(`"held":true`)
	o.ask(200, old.Owner, path("POST", "denied", "/test"), "").has("Billing is at")
	o.ask(204, old.Pipeline, "DELETE /v1/tasks/live", "")
	o.ask(200, old.Pipeline, path("GET", "judged", ""), "").has(`"withdrawn"`)
	_, err = l.Read(t.Context()).VerifyAudit()
	must(t, err)
}

// holds reports whether a JSON value still says all that an earlier one did. Objects and lists may have grown.
func holds(now, before any) bool {
	switch before := before.(type) {
	case map[string]any:
		object, _ := now.(map[string]any)
		for name, value := range before {
			if !holds(object[name], value) {
				return false
			}
		}
		return true
	case []any:
		list, _ := now.([]any)
		return !slices.ContainsFunc(before, func(item any) bool {
			return !slices.ContainsFunc(list, func(candidate any) bool { return holds(candidate, item) })
		})
	}
	return now == before
}
