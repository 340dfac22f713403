package ledger_test

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"gavel/internal/testenv"
	"gavel/proposals"
	"gavel/verdicts"
	"gavel/verdicts/ledger"
)

func TestReadsInATransactionLockWhatTheyRead(t *testing.T) {
	t.Parallel()
	testenv.Ledgers(t, func(t *testing.T, l *ledger.Ledger) {
		approved := decided("a", "pay", verdicts.Approved)
		approved.TaskID = "task"
		addVerdicts(t, l, approved)
		count := func(tx *ledger.Tx) error {
			task, err := tx.Task(approved.Tenant, "task")
			if errors.Is(err, ledger.ErrNotFound) {
				task, err = &ledger.Task{Tenant: approved.Tenant, ID: "task"}, nil
			}
			task.Blocks++
			return errors.Join(err, tx.SaveTask(task))
		}
		redeem := func(tx *ledger.Tx) error {
			r, err := tx.Record(approved.Tenant, "a")
			if err == nil && r.RedeemedAt.IsZero() {
				err = tx.Redeem(r, "key", r.Digest, "")
			}
			return errors.Join(err, count(tx))
		}
		var writers sync.WaitGroup
		for i := range 60 {
			writers.Go(func() {
				if err := l.Write(t.Context(), []func(*ledger.Tx) error{redeem, count}[i%2]); err != nil {
					t.Error(err)
				}
			})
		}
		writers.Wait()
		task, err := l.Read(t.Context()).Task(approved.Tenant, "task")
		if events := verifyChain(t, l); err != nil || task.Blocks != 60 || events != 2 {
			t.Errorf("got %d counts and %d events, %v; want 60, and one redemption", task.Blocks, events, err)
		}
	})
}

func TestAnOpenTransactionHoldsUpNoOtherOnPostgres(t *testing.T) {
	t.Parallel()
	l := testenv.Open(t, "", testenv.Postgres(t))
	write(t, l, func(tx *ledger.Tx) error {
		if _, err := tx.Task("a", "slow"); !errors.Is(err, ledger.ErrNotFound) {
			return err
		}
		addVerdicts(t, l, decided("quick", "read", verdicts.Approved))
		if chain, err := l.Read(t.Context()).VerifyAudit(); err != nil || chain.Events != 1 {
			t.Errorf("got %+v, %v", chain, err)
		}
		return tx.Audit("a", "test", "", "", nil)
	})
	if events := verifyChain(t, l); events != 2 {
		t.Errorf("got %d events, want 2", events)
	}
}

func TestChainPassesNumbersThatWereNeverCommitted(t *testing.T) {
	t.Parallel()
	l := testenv.Open(t, "", testenv.Postgres(t))
	first := decided("a", "read", verdicts.Approved)
	addVerdicts(t, l, first)
	if l.Write(t.Context(), func(tx *ledger.Tx) error { return tx.AddVerdict(first) }) == nil {
		t.Fatal("a proposal has two verdicts")
	}
	addVerdicts(t, l, decided("b", "read", verdicts.Approved))
	page, err := l.Read(t.Context()).SearchAudit(first.Tenant, verdicts.AuditQuery{})
	if err != nil || len(page.Events) < 3 || page.Events[0].Subject != "b" || page.Events[1].Kind != ledger.EventSkip {
		t.Fatalf("got %+v, %v", page, err)
	}
	_, err = l.Read(t.Context()).VerifyAudit()
	must(t, err)
}

func TestARefusalSparesTheWritesThatShareItsCommit(t *testing.T) {
	t.Parallel()
	testenv.Ledgers(t, func(t *testing.T, l *ledger.Ledger) {
		var writers sync.WaitGroup
		for i := range 100 {
			writers.Go(func() {
				r := decided(fmt.Sprint(i), "pay", verdicts.Escalate)
				err := l.Write(t.Context(), func(tx *ledger.Tx) error {
					return errors.Join(tx.Audit("a", "test", "", "", nil), tx.AddPending(&ledger.Pending{Draft: *r}, i%2*1000))
				})
				if errors.Is(err, ledger.ErrFull) != (i%2 == 0) {
					t.Errorf("write %d: %v", i, err)
				}
			})
		}
		writers.Wait()
		waiting, _, err := l.Read(t.Context()).Backlog(time.Now())
		if events := verifyChain(t, l); err != nil || waiting != 50 || events != 50 {
			t.Errorf("got %d waiting and %d events, %v; want 50 of each", waiting, events, err)
		}
	})
}

func TestLookUpsThatShareAQueryKeepToTheirTenants(t *testing.T) {
	t.Parallel()
	testenv.Ledgers(t, func(t *testing.T, l *ledger.Ledger) {
		tenants, ids := []string{"a", "b"}, []string{"a", "b", "none", "\x00\xff", ""}
		for _, tenant := range tenants {
			r := decided(tenant, "pay", verdicts.Approved)
			r.Tenant = tenant
			addVerdicts(t, l, r)
		}
		var callers sync.WaitGroup
		for i := range 600 {
			callers.Go(func() {
				tenant, id := tenants[i%len(tenants)], ids[i%len(ids)]
				r, err := l.LookUp(t.Context(), tenant, id)
				if own := id == tenant; own && (err != nil || r.ID != id) || !own && !errors.Is(err, ledger.ErrNotFound) {
					t.Errorf("tenant %s asked for %q, and got %v, %v", tenant, id, r, err)
				}
			})
		}
		callers.Wait()
	})
}

func TestAClaimGivesItsOwnSnapshotWhateverTheSize(t *testing.T) {
	t.Parallel()
	testenv.Ledgers(t, func(t *testing.T, l *ledger.Ledger) {
		scopes := map[string]string{"small": "s", "other": "o", "large": strings.Repeat("l", 100_000)}
		for id, scope := range scopes {
			r := decided(id, "pay", verdicts.Escalate)
			raw, err := (&ledger.Snapshot{Proposal: &proposals.Proposal{}, Scopes: []string{scope}}).Encode()
			must(t, err)
			write(t, l, func(tx *ledger.Tx) error {
				return errors.Join(tx.AddPending(&ledger.Pending{Draft: *r, Size: len(raw)}, 10), tx.PutSnapshot(r.Tenant, id, raw, ledger.TextRef{}, time.Time{}))
			})
		}
		claimed, err := l.ClaimNext(t.Context(), 10, time.Minute)
		if err != nil || len(claimed) != len(scopes) {
			t.Fatalf("got %d claims, %v", len(claimed), err)
		}
		for _, p := range claimed {
			snapshot, err := l.Read(t.Context()).ClaimedSnapshot(p)
			if must(t, err); snapshot.Scopes[0] != scopes[p.Draft.ID] {
				t.Errorf("%s got another's snapshot", p.Draft.ID)
			}
		}
	})
}
