package ledger_test

import (
	"database/sql"
	"os"
	"testing"
	"time"

	"gavel/internal/testenv"
	"gavel/verdicts"
	"gavel/verdicts/ledger"
)

// The first release linked each event as it wrote it, and kept a task's text in each snapshot.
func TestChainAndSnapshotsFromMigration2GoOn(t *testing.T) {
	t.Parallel()
	url := testenv.Postgres(t)
	db, err := sql.Open("pgx", url)
	must(t, err)
	defer db.Close()
	exec := func(statement string, args ...any) {
		t.Helper()
		_, err := db.ExecContext(t.Context(), statement, args...)
		must(t, err)
	}
	for _, name := range []string{"001_core.sql", "002_console.sql"} {
		script, err := os.ReadFile("migrations/" + name)
		must(t, err)
		exec(string(script))
	}
	exec(`CREATE TABLE goose_db_version (id serial PRIMARY KEY, version_id bigint, is_applied boolean, tstamp timestamp DEFAULT now());
		INSERT INTO goose_db_version (version_id, is_applied) VALUES (0, true), (1, true), (2, true)`)
	first := ledger.Event{Seq: 1, At: time.UnixMilli(1), Kind: "test", Detail: []byte("{}")}
	head := ledger.Anchor{Seq: 1, Hash: first.Link("")}
	exec(`INSERT INTO audit VALUES (1, 1, '', 'test', '', '', '{}', $1)`, head.Hash)
	exec(`INSERT INTO ledger VALUES ('old', 1, $1)`, head.Hash)
	const snapshot = `{"proposal": {"task_id": "t", "call": {"name": "pay"}, "segments": [{"type": "user_input", "text": "Pay."}]}}`
	exec(`INSERT INTO raw VALUES ('a', 'case', 0, 'acme', 0, '', $1)`, snapshot)

	l := testenv.Open(t, "", url)
	addVerdicts(t, l, decided("b", "read", verdicts.Approved))
	read := l.Read(t.Context())
	if chain, err := read.VerifyAudit(head); err != nil || chain.Events != 2 {
		t.Errorf("got %+v, %v", chain, err)
	}
	if held, err := read.Snapshot("acme", "a"); err != nil || len(held.Proposal.Segments) != 1 {
		t.Errorf("got %+v, %v", held, err)
	}
	if usage, err := read.Usage("acme"); err != nil || usage.RawBytes != int64(len(snapshot)) {
		t.Errorf("got %+v, %v", usage, err)
	}
}
