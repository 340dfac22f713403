package ledger_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"
	"pgregory.net/rapid"

	"gavel/internal/testenv"
	"gavel/verdicts"
	"gavel/verdicts/ledger"
)

func TestMain(m *testing.M) {
	release := testenv.KeepPostgres()
	goleak.VerifyTestMain(m, goleak.Cleanup(func(status int) {
		release()
		os.Exit(status)
	}))
}

type fataler interface {
	Helper()
	Fatal(...any)
}

func must(t fataler, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t fataler, l *ledger.Ledger, change func(*ledger.Tx) error) {
	t.Helper()
	must(t, l.Write(context.Background(), change))
}

// verifyChain recomputes the chain and returns its length.
func verifyChain(t *testing.T, l *ledger.Ledger) int {
	t.Helper()
	_, _, err := l.Read(t.Context()).Head()
	must(t, err)
	events, err := ledger.Collect(l.Read(t.Context()), func(row ledger.Scanner) (e ledger.Event, err error) {
		err = row.Scan(&e.Seq, ledger.Time(&e.At), &e.Tenant, &e.Kind, &e.Actor, &e.Subject, ledger.JSON(&e.Detail), &e.Hash)
		return e, err
	}, `SELECT seq, at, tenant, kind, actor, subject, detail, hash FROM audit ORDER BY seq`)
	must(t, err)
	previous := ""
	for i, e := range events {
		if e.Seq != int64(i+1) || e.Hash != e.Link(previous) {
			t.Fatalf("the chain breaks at event %d: %+v", i+1, e)
		}
		previous = e.Hash
	}
	if _, head, err := l.Read(t.Context()).Head(); err != nil || head != previous {
		t.Fatalf("head = %q, %v; want %q", head, err, previous)
	}
	return len(events)
}

func TestFailedTransactionsLeaveTheirNeighboursWhole(t *testing.T) {
	t.Parallel()
	testenv.Ledgers(t, func(t *testing.T, l *ledger.Ledger) {
		endings := []func(*ledger.Tx) error{
			func(*ledger.Tx) error { return nil },
			func(*ledger.Tx) error { return errors.New("refused") },
			func(*ledger.Tx) error { panic("a bug") },
			func(tx *ledger.Tx) error {
				_, err := tx.Exec(`INSERT INTO captures VALUES (NULL, NULL, 0)`)
				return err
			},
		}
		var writers sync.WaitGroup
		for i := range 200 {
			writers.Go(func() {
				err := l.Write(t.Context(), func(tx *ledger.Tx) error {
					return errors.Join(tx.SetCapture(ledger.Capture{Tenant: fmt.Sprint(i)}, ""), endings[i%4](tx))
				})
				if (err == nil) != (i%4 == 0) {
					t.Errorf("write %d: %v", i, err)
				}
			})
		}
		writers.Wait()
		captures, err := l.Read(t.Context()).Captures()
		must(t, err)
		if events := verifyChain(t, l); len(captures) != 50 || events != 50 {
			t.Errorf("got %d rows and %d events, want 50 of each", len(captures), events)
		}
	})
}

// Every caller in a batch gets the batch's error, so it must not match any one caller's refusal.
func TestLostBatchIsNotTakenForARefusal(t *testing.T) {
	t.Parallel()
	l := testenv.SQLite(t)
	err := l.Write(t.Context(), func(tx *ledger.Tx) error {
		_, err := tx.Exec("ROLLBACK")
		return errors.Join(err, ledger.ErrFull)
	})
	if err == nil || errors.Is(err, ledger.ErrFull) {
		t.Errorf("got %v", err)
	}
	write(t, l, func(tx *ledger.Tx) error { return tx.Audit("a", "test", "", "", nil) })
}

func TestLedgersOpenedTogetherShareOneIdentityAndChain(t *testing.T) {
	t.Parallel()
	race := func(t *testing.T, dir, url string) {
		ledgers := make([]*ledger.Ledger, 4)
		var processes sync.WaitGroup
		for i := range ledgers {
			processes.Go(func() {
				l, err := ledger.Open(t.Context(), dir, url)
				if err != nil {
					t.Error(err)
					return
				}
				ledgers[i] = l
				t.Cleanup(func() { l.Close() })
				for range 10 {
					if _, _, err := l.CreateKey(t.Context(), ledger.Key{Role: ledger.Pipeline}); err != nil {
						t.Error(err)
					}
				}
			})
		}
		if processes.Wait(); t.Failed() {
			return
		}
		if ledgers[0].ID() != ledgers[3].ID() || verifyChain(t, ledgers[1]) != 40 {
			t.Error("the ledgers disagree")
		}
	}
	t.Run("sqlite", func(t *testing.T) { race(t, filepath.Join(t.TempDir(), "odd name?#%"), "") })
	t.Run("postgres", func(t *testing.T) { race(t, "", testenv.Postgres(t)) })
}

func TestRecordSurvivesOddText(t *testing.T) {
	t.Parallel()
	testenv.Ledgers(t, func(t *testing.T, l *ledger.Ledger) {
		r := &ledger.Record{Tenant: "a", Verdict: verdicts.Verdict{ID: "1", Ruling: verdicts.Ruling{
			Decision: verdicts.Escalate, Evidence: verdicts.Evidence{Tool: "nul\x00'); --"},
		}}}
		write(t, l, func(tx *ledger.Tx) error { return tx.AddVerdict(r) })
		got, err := l.Read(t.Context()).Record("a", "1")
		if err != nil || got.Evidence.Tool != r.Evidence.Tool || got.Resolution != nil {
			t.Errorf("got %+v, %v", got, err)
		}
		for _, absent := range [][2]string{{"b", "1"}, {"a", "\x00\xff"}} {
			if _, err := l.Read(t.Context()).Record(absent[0], absent[1]); !errors.Is(err, ledger.ErrNotFound) {
				t.Errorf("Record(%q) = %v", absent, err)
			}
		}
	})
}

func TestTenantsTakeTurns(t *testing.T) {
	t.Parallel()
	testenv.Ledgers(t, func(t *testing.T, l *ledger.Ledger) {
		add := func(tenant string, n int) error {
			draft := ledger.Record{Tenant: tenant, Verdict: verdicts.Verdict{ID: fmt.Sprint(tenant, n)}}
			return l.Write(t.Context(), func(tx *ledger.Tx) error { return tx.AddPending(&ledger.Pending{Draft: draft}, 20) })
		}
		for n := range 20 {
			must(t, add("flood", n))
		}
		if err := add("flood", 20); !errors.Is(err, ledger.ErrFull) {
			t.Errorf("past the limit: %v", err)
		}
		must(t, errors.Join(add("quiet", 0), add("quiet", 1)))
		var order []string
		for range 5 {
			p, err := l.ClaimNext(t.Context(), 1, time.Minute)
			must(t, err)
			order = append(order, p[0].Draft.ID)
		}
		if got := strings.Join(order, " "); strings.Count(got, "quiet") != 2 {
			t.Errorf("claimed %s, want both of the quiet tenant's", got)
		}
		must(t, add("flood", 20))
	})
}

// Small rows that are deleted out of order make SQLite rebalance its tree, which is where stale copies arise.
func TestErasedTextIsInNoFile(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	l := testenv.Open(t, dir, "")
	sizes := rapid.SliceOfN(rapid.IntRange(1, 600), 300, 300).Example(1)
	canary := func(i int) string { return fmt.Sprintf("canary-%04d-", i) }
	order := make([]int, len(sizes))
	write(t, l, func(tx *ledger.Tx) (err error) {
		for i, size := range sizes {
			order[i] = i
			err = errors.Join(err, tx.PutSnapshot("a", fmt.Sprint(i), []byte(strings.Repeat(canary(i), size)), ledger.TextRef{}, time.Time{}))
		}
		return err
	})
	order = rapid.Permutation(order).Example(1)
	erased, held := order[:250], order[250:]
	for _, i := range erased {
		write(t, l, func(tx *ledger.Tx) error { return tx.EraseRaw(fmt.Sprint(i)) })
	}
	must(t, l.Scrub(t.Context()))

	var all []byte
	files, err := os.ReadDir(dir)
	must(t, err)
	for _, file := range files {
		data, err := os.ReadFile(filepath.Join(dir, file.Name()))
		must(t, err)
		all = append(all, data...)
		if info, _ := file.Info(); info.Mode().Perm() != 0o600 {
			t.Errorf("%s has mode %v", file.Name(), info.Mode())
		}
	}
	for _, i := range erased {
		if bytes.Contains(all, []byte(canary(i))) {
			t.Errorf("%s is still on disk", canary(i))
		}
	}
	if !bytes.Contains(all, []byte(canary(held[0]))) {
		t.Error("the search misses even text that is held")
	}
}

func TestQualificationIsStored(t *testing.T) {
	t.Parallel()
	testenv.Ledgers(t, func(t *testing.T, l *ledger.Ledger) {
		if _, found, err := l.Qualification(t.Context(), "model"); found || err != nil {
			t.Errorf("before any: found %v, %v", found, err)
		}
		for _, want := range []bool{true, false} {
			must(t, l.SaveQualification(t.Context(), "model", want))
			if passed, found, err := l.Qualification(t.Context(), "model"); passed != want || !found || err != nil {
				t.Errorf("got %v, %v, %v; want %v", passed, found, err, want)
			}
		}
	})
}

func TestNewerSchemaIsRefused(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	write(t, testenv.Open(t, dir, ""), func(tx *ledger.Tx) error {
		_, err := tx.Exec(`INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, 1)`)
		return err
	})
	if _, err := ledger.Open(t.Context(), dir, ""); err == nil || !strings.Contains(err.Error(), "newer Gavel") {
		t.Errorf("got %v", err)
	}
}

func TestPostgresRestart(t *testing.T) {
	t.Parallel()
	server := testenv.PostgresServer(t)
	l := testenv.Open(t, "", server.URL)
	audit := func(tx *ledger.Tx) error { return tx.Audit("a", "test", "", "", nil) }
	write(t, l, audit)
	server.Stop()
	if l.Write(t.Context(), audit) == nil {
		t.Error("a write succeeded with no database")
	}
	must(t, server.Start())
	write(t, l, audit)
	verifyChain(t, l) // A crash makes the sequence skip numbers.
	if page, err := l.Read(t.Context()).SearchAudit("a", verdicts.AuditQuery{Kind: "test"}); err != nil || len(page.Events) != 2 {
		t.Errorf("got %+v, %v; want 2 events", page, err)
	}
}

func TestBadURLKeepsItsPassword(t *testing.T) {
	t.Parallel()
	_, err := ledger.Open(t.Context(), "", "postgres://user:hunter2@[broken")
	if err == nil || strings.Contains(err.Error(), "hunter2") || !strings.Contains(err.Error(), "DATABASE_URL") {
		t.Errorf("got %v", err)
	}
}
