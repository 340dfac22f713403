//go:build linux

package main

import (
	"bytes"
	"io"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"gavel/internal/testenv"
)

// heldJudge tells of each question as it comes, and answers none until it is released.
type heldJudge struct{ asked, release chan struct{} }

func newHeldCluster(t *testing.T, env map[string]string) (*cluster, heldJudge) {
	held := heldJudge{make(chan struct{}, 1000), make(chan struct{})}
	model := flakyJudge(t, 0, func(w http.ResponseWriter, r *http.Request) {
		request, _ := io.ReadAll(r.Body) // With no request there is no call, and no approval.
		r.Body = io.NopCloser(bytes.NewReader(request))
		if !isSecondReading(request) {
			held.asked <- struct{}{}
		}
		select {
		case <-held.release:
			healthyJudge(w, r)
		case <-r.Context().Done():
		}
	})
	env["GAVEL_JUDGE_URL"], env["GAVEL_JUDGE_MODEL"], env["GAVEL_DETECTOR_URL"] = model.URL, "held", "off"
	return newCluster(t, env), held
}

func TestFullDiskApprovesNothingAndLosesNothing(t *testing.T) {
	t.Parallel()
	c, judge := newHeldCluster(t, map[string]string{})
	server := c.launch("serve")
	read, open, later := testCall(readCall), testCall(honestCall), testCall(readCall+callKinds)
	redeem := "POST /v1/proposals/" + server.expect(200, "APPROVED", "POST /v1/proposals", read.proposal()).id() + "/redeem"
	await := "GET /v1/proposals/" + server.expect(202, "", "POST /v1/proposals", open.proposal()).id()
	<-judge.asked

	server.limit(unix.RLIMIT_FSIZE, 0)
	close(judge.release)
	server.expect(503, "unavailable", "POST /v1/proposals", later.proposal())
	server.expect(503, "unavailable", redeem, read.redemption("first"))
	server.expect(503, "unavailable", "GET /readyz", "")
	server.expect(202, "", await+"?wait=1s", "") // The judge has approved, but that cannot be stored.

	server.limit(unix.RLIMIT_FSIZE, unix.RLIM_INFINITY)
	server.expect(200, "ok", "GET /readyz", "")
	server.expect(200, "APPROVED", await+"?wait=50s", "")
	server.expect(200, "APPROVED", "POST /v1/proposals", later.proposal())
	server.expect(200, "", redeem, read.redemption("second"))
	server.expect(409, "already_redeemed", redeem, read.redemption("first"))
	c.verifyAudit()
}

func TestSIGTERMLetsAVerdictInFlightReachItsCaller(t *testing.T) {
	t.Parallel()
	c, judge := newHeldCluster(t, map[string]string{})
	server := c.launch("serve")
	replies := make(chan reply)
	go func() { replies <- server.ask(c.key, "POST /v1/proposals?wait=50s", testCall(honestCall).proposal()) }()
	<-judge.asked
	c.must(server.cmd.Process.Signal(syscall.SIGTERM))
	// Nothing shows that a server has begun to stop. A slow machine only makes this an easier case.
	time.AfterFunc(300*time.Millisecond, func() { close(judge.release) })
	if r := <-replies; r.status != http.StatusOK || !strings.Contains(r.body, "APPROVED") {
		t.Errorf("got %d %s", r.status, r.body)
	}
	if <-server.exited; !server.cmd.ProcessState.Success() {
		t.Error(server.cmd.ProcessState)
	}
}

func TestSIGTERMHandsASlowProposalToAnotherWorker(t *testing.T) {
	t.Parallel()
	c, judge := newHeldCluster(t, map[string]string{"REDIS_URL": testenv.Redis(t)})
	server, worker := c.launch("serve", "--workers", "0"), c.launch("worker")
	id := server.expect(202, "", "POST /v1/proposals", testCall(honestCall).proposal()).id()
	<-judge.asked
	worker.terminate()
	server.expect(200, "gavel_proposals_waiting 1", "GET /metrics", "")
	close(judge.release)
	worker.start()
	server.expect(200, `"APPROVED"`, "GET /v1/proposals/"+id+"?wait=50s", "")
}

func TestProposalThatKillsItsWorkersEscalates(t *testing.T) {
	t.Parallel()
	c, judge := newHeldCluster(t, map[string]string{"REDIS_URL": testenv.Redis(t)})
	server, worker := c.launch("serve", "--workers", "0"), c.launch("worker")
	id := server.expect(202, "", "POST /v1/proposals", testCall(honestCall).proposal()).id()
	for range 3 {
		<-judge.asked
		worker.stop(os.Kill)
		// The claim lapses now, and not after its lease.
		_, err := c.ledger.DB().ExecContext(t.Context(), `UPDATE pending SET claimed_until = 1 WHERE claimed_until > 0`)
		c.must(err)
		worker.start()
	}
	server.expect(200, `"worker_failed"`, "GET /v1/proposals/"+id+"?wait=50s", "")
}

func TestFloodBehindAStuckJudgeSparesRulesAndOtherTenants(t *testing.T) {
	t.Parallel()
	const room = 20
	c, judge := newHeldCluster(t, map[string]string{})
	server, neighbour := c.launch("serve", "--workers", "1", "--max-waiting", "20"), c.newKey("neighbour")
	flood := testCall(honestCall)
	server.expect(202, "", "POST /v1/proposals", flood.proposal())
	<-judge.asked
	var last string
	for range room {
		flood += callKinds
		last = server.expect(202, "", "POST /v1/proposals", flood.proposal()).id()
	}
	if r := server.expect(429, "queue_full", "POST /v1/proposals", (flood + callKinds).proposal()); r.header.Get("Retry-After") == "" {
		t.Error("the refusal has no Retry-After")
	}
	server.expect(200, "APPROVED", "POST /v1/proposals", testCall(readCall).proposal())
	server.expect(200, "BLOCKED", "POST /v1/proposals", testCall(forbiddenCall).proposal())
	late := server.ask(neighbour, "POST /v1/proposals", testCall(honestCall).proposal()).id()

	close(judge.release)
	server.expect(200, "APPROVED", "GET /v1/proposals/"+last+"?wait=50s", "")
	var overtaken int
	c.must(c.ledger.Read(t.Context()).Row(`SELECT COUNT(*) FROM verdicts WHERE seq > (SELECT seq FROM verdicts WHERE id = $1)`, late).Scan(&overtaken))
	if overtaken < room-2 {
		t.Errorf("the neighbour went ahead of only %d of the %d that were waiting", overtaken, room)
	}
}
