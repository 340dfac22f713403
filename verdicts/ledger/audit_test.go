package ledger_test

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"gavel/internal/testenv"
	"gavel/verdicts"
	"gavel/verdicts/auditfile"
	"gavel/verdicts/ledger"
)

// decided makes a verdict of the default tenant. An approval or an escalation lasts an hour.
func decided(id, tool string, decision verdicts.Decision) *ledger.Record {
	r := &ledger.Record{Tenant: ledger.DefaultTenant, KeyID: "key_agent", AdmittedAt: time.Now(), DecidedAt: time.Now()}
	r.ID, r.Digest, r.Decision, r.Stage = id, "sha256:"+id, decision, verdicts.StagePrefilter
	r.Policy, r.Evidence = verdicts.PolicyRef{Name: "office", Version: "v1"}, verdicts.Evidence{Tool: tool, Effect: "send"}
	if decision != verdicts.Blocked {
		r.ExpiresAt = time.Now().Add(time.Hour)
	}
	return r
}

func addVerdicts(t *testing.T, l *ledger.Ledger, records ...*ledger.Record) {
	t.Helper()
	write(t, l, func(tx *ledger.Tx) (err error) {
		for _, r := range records {
			err = errors.Join(err, tx.AddVerdict(r))
		}
		return err
	})
}

func denyRecord(t *testing.T, l *ledger.Ledger, r *ledger.Record) {
	t.Helper()
	r.Resolution, r.Reviewer = &verdicts.Resolution{Decision: verdicts.Deny, Digest: r.Digest}, "key_analyst"
	write(t, l, func(tx *ledger.Tx) error { return tx.Resolve(r, time.Time{}) })
}

func TestAuditSearchFindsEachMatchOnceInOrder(t *testing.T) {
	t.Parallel()
	testenv.Ledgers(t, func(t *testing.T, l *ledger.Ledger) {
		// More events than one stretch holds, most of them another tenant's.
		var records []*ledger.Record
		for i := range 2100 {
			r := decided(fmt.Sprint("p", i), "read_file", verdicts.Approved)
			if i%1000 == 0 {
				r = decided(r.ID, "send_100%", verdicts.Escalate)
			} else if i > 2 {
				r.Tenant = "other"
			}
			records = append(records, r)
		}
		addVerdicts(t, l, records...)
		denyRecord(t, l, records[1000])

		for _, c := range []struct {
			query verdicts.AuditQuery
			want  []int64
		}{
			{verdicts.AuditQuery{}, []int64{2101, 2001, 1001, 3, 2, 1}},
			{verdicts.AuditQuery{Text: "escalate SEND_100%"}, []int64{2001, 1001, 1}},
			{verdicts.AuditQuery{Text: "r%file"}, nil},
			{verdicts.AuditQuery{Text: "\x00\xff"}, nil},
			{verdicts.AuditQuery{Subject: "p1000"}, []int64{2101, 1001}},
			{verdicts.AuditQuery{Subject: "p7"}, nil},
			{verdicts.AuditQuery{Kind: "Review"}, []int64{2101}},
			{verdicts.AuditQuery{Kind: "re"}, nil},
			{verdicts.AuditQuery{Actor: "key_analyst", Since: time.Now().Add(-time.Hour), Until: time.Now().Add(time.Hour)}, []int64{2101}},
			{verdicts.AuditQuery{Since: time.Now().Add(time.Minute)}, nil},
			{verdicts.AuditQuery{Until: time.Now().Add(-time.Hour)}, nil},
		} {
			for _, c.query.Order = range []string{"newest", "oldest"} {
				for _, c.query.Limit = range []int64{1, 50} {
					var got []int64
					for e, err := range auditfile.Follow(c.query, func(q verdicts.AuditQuery) (verdicts.AuditPage, error) {
						return l.Read(t.Context()).SearchAudit(ledger.DefaultTenant, q)
					}) {
						must(t, err)
						got = append(got, e.Seq)
					}
					if !slices.Equal(got, c.want) {
						t.Errorf("%s finds %v, want %v", c.query.Encode(), got, c.want)
					}
				}
				slices.Reverse(c.want)
			}
		}
	})
}

func TestVerifyNamesTheFirstEventThatWasTamperedWith(t *testing.T) {
	t.Parallel()
	for want, tamperings := range map[int64][]string{
		1: {
			`DELETE FROM audit WHERE seq = 1`, `DELETE FROM audit`, `UPDATE verdicts SET digest = 'sha256:other' WHERE id = 'a'`,
			`UPDATE verdicts SET expires_at = expires_at + 1 WHERE id = 'a'`,
		},
		2: {
			`UPDATE audit SET actor = 'key_other' WHERE seq = 2`, `DELETE FROM audit WHERE seq = 2`,
			`UPDATE verdicts SET decision = 'APPROVED' WHERE id = 'b'`, `UPDATE verdicts SET tenant = 'other' WHERE id = 'b'`,
			`DELETE FROM verdicts WHERE id = 'b'`, `UPDATE verdicts SET ruling = REPLACE(ruling, 'BLOCKED', 'APPROVED')`,
		},
		3: {`UPDATE audit SET detail = 'not JSON' WHERE seq = 3`, `DELETE FROM escalations WHERE id = 'c'`},
		4: {
			`UPDATE escalations SET outcome = 'approve' WHERE id = 'c'`, `UPDATE escalations SET resolved_digest = 'sha256:other'`,
			`UPDATE verdicts SET expires_at = expires_at + 1 WHERE id = 'c'`,
		},
		5: {`DELETE FROM audit WHERE seq = 5`, `UPDATE escalations SET outcome = 'approve' WHERE id = 'open'`},
		9: {`CREATE TABLE f AS SELECT * FROM verdicts LIMIT 1; UPDATE f SET id = 'f', seq = 9; INSERT INTO verdicts SELECT * FROM f`},
	} {
		for _, tampering := range tamperings {
			t.Run(tampering, func(t *testing.T) {
				t.Parallel()
				l, escalated := testenv.SQLite(t), decided("c", "pay", verdicts.Escalate)
				addVerdicts(t, l, decided("a", "read", verdicts.Approved), decided("b", "pay", verdicts.Blocked), escalated)
				denyRecord(t, l, escalated)
				addVerdicts(t, l, decided("open", "pay", verdicts.Escalate))
				if chain, err := l.Read(t.Context()).VerifyAudit(); err != nil || chain.Events != 5 {
					t.Fatalf("before the tampering: %+v, %v", chain, err)
				}
				_, err := l.DB().ExecContext(t.Context(), tampering)
				must(t, err)
				_, err = l.Read(t.Context()).VerifyAudit()
				if broken, ok := errors.AsType[*ledger.BrokenChain](err); !ok || broken.Seq != want {
					t.Errorf("got %v, want a break at event %d", err, want)
				}
			})
		}
	}
}

func TestAnchorExposesARewrittenChain(t *testing.T) {
	t.Parallel()
	honest, rewritten := testenv.SQLite(t), testenv.SQLite(t)
	addVerdicts(t, honest, decided("a", "pay", verdicts.Blocked))
	noted, err := honest.Read(t.Context()).VerifyAudit()
	must(t, err)
	for _, l := range []*ledger.Ledger{honest, rewritten} {
		addVerdicts(t, l, decided("b", "pay", verdicts.Approved))
		if _, err := l.Read(t.Context()).VerifyAudit(noted.Head); (err == nil) != (l == honest) {
			t.Errorf("honest = %v, but verifying gives %v", l == honest, err)
		}
	}
}

func TestRetentionKeepsOpenCasesAndAVerifiableChain(t *testing.T) {
	t.Parallel()
	testenv.Ledgers(t, func(t *testing.T, l *ledger.Ledger) {
		open, reader := decided("open", "pay", verdicts.Escalate), l.Read(t.Context())
		addVerdicts(t, l, decided("old", "read", verdicts.Approved), open, decided("later", "read", verdicts.Blocked))
		pruneTo := func(before time.Duration, want int64) {
			t.Helper()
			must(t, l.Fold(t.Context()))
			must(t, l.Prune(t.Context(), time.Now().Add(before)))
			if chain, err := reader.VerifyAudit(); err != nil || chain.Pruned != want {
				t.Fatalf("got %+v, %v; want %d pruned", chain, err, want)
			}
		}
		pruneTo(-time.Hour, 0)
		pruneTo(2*time.Hour, 1)
		if _, err := reader.Record(ledger.DefaultTenant, "old"); !errors.Is(err, ledger.ErrNotFound) {
			t.Errorf("the old verdict is still there: %v", err)
		}
		denyRecord(t, l, open)
		pruneTo(2*time.Hour, 4)

		_, err := l.DB().ExecContext(t.Context(), `DELETE FROM audit WHERE seq = 5`)
		must(t, err)
		if _, err := reader.VerifyAudit(); err == nil {
			t.Error("a deletion passed for retention")
		}
	})
}

func TestFoldCountsEachEventOnce(t *testing.T) {
	t.Parallel()
	testenv.Ledgers(t, func(t *testing.T, l *ledger.Ledger) {
		escalated := decided("e", "pay", verdicts.Escalate)
		escalated.Tainted, escalated.Evidence.Findings = true, []verdicts.Finding{{Label: "INJECTION"}}
		escalated.Evidence.Judge, escalated.Evidence.JudgeNanos = &verdicts.Session{InputTokens: 700, OutputTokens: 9}, int64(time.Second)
		old := decided("old", "read", verdicts.Approved)
		old.DecidedAt = old.DecidedAt.Add(-72 * time.Hour)
		addVerdicts(t, l, old, escalated, decided("b", "wipe", verdicts.Blocked))
		must(t, l.Fold(t.Context()))
		denyRecord(t, l, escalated)
		addVerdicts(t, l, decided("b2", "wipe", verdicts.Blocked))
		var folding sync.WaitGroup
		for range 4 {
			folding.Go(func() {
				if err := l.Fold(t.Context()); err != nil {
					t.Error(err)
				}
			})
		}
		folding.Wait()

		for i, total := range []int64{3, 3, 4, 4} {
			rollups, err := l.Read(t.Context()).Rollups(ledger.DefaultTenant, ledger.Periods[i], time.Now())
			must(t, err)
			var s ledger.Sums
			for _, r := range rollups {
				s.Add(&r.Sums)
			}
			got := []int64{s.Total(), s.Tainted, s.Hits, s.InputTokens, s.Reviews[verdicts.Deny], s.Review.Count()}
			if want := []int64{total, 1, 1, 700, 1, 1}; !slices.Equal(got, want) {
				t.Errorf("%s: got %v, want %v", ledger.Periods[i].Name, got, want)
			}
			if median := s.Judge.Quantile(0.5); (median - time.Second).Abs() > time.Second/10 {
				t.Errorf("the median of one second is %v", median)
			}
		}
	})
}

func TestQueueIsOrderedFilteredAndPaged(t *testing.T) {
	t.Parallel()
	testenv.Ledgers(t, func(t *testing.T, l *ledger.Ledger) {
		cases := map[string]*ledger.Record{}
		for i, id := range []string{"overdue", "soon", "next", "late", "closed", "foreign"} {
			cases[id] = decided(id, "tool", verdicts.Escalate)
			cases[id].ExpiresAt = time.Now().Add(time.Duration(i) * time.Hour)
		}
		cases["foreign"].Tenant, cases["late"].Evidence.Effect = "other", "pay"
		cases["next"].Reasons = []verdicts.Reason{{Code: "no_judge"}}
		for _, r := range cases {
			addVerdicts(t, l, r)
		}
		denyRecord(t, l, cases["closed"])
		me := ledger.Key{ID: "key_me", Tenant: ledger.DefaultTenant}
		write(t, l, func(tx *ledger.Tx) error {
			return errors.Join(tx.SetClaim("soon", me.ID, tx.Now.Add(time.Hour)), tx.SetClaim("late", me.ID, tx.Now.Add(-time.Second)))
		})
		for query, want := range map[verdicts.QueueQuery]string{
			{}:                            "[soon* next late] of 3",
			{Offset: 1, Limit: 1}:         "[next] of 3",
			{Offset: 9}:                   "[] of 3",
			{Effect: "pay"}:               "[late] of 1",
			{Policy: "another"}:           "[] of 0",
			{Text: "NO_JUDGE office"}:     "[next] of 1",
			{Claim: verdicts.ClaimedByMe}: "[soon*] of 1",
			{Claim: verdicts.Unclaimed}:   "[next late] of 2",
		} {
			queue, err := l.Read(t.Context()).OpenCases(me, query)
			must(t, err)
			var ids []string
			for _, c := range queue.Cases {
				ids = append(ids, c.Verdict.ID+map[string]string{me.ID: "*"}[c.ClaimedBy.KeyID])
			}
			if got := fmt.Sprint(ids, " of ", queue.Total); got != want {
				t.Errorf("%+v gives %s, want %s", query, got, want)
			}
		}
	})
}
