//go:build linux

package main

import (
	"bytes"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"gavel/internal/testenv"
	"gavel/judge/llm"
	"gavel/judge/session"
	"gavel/prompts"
	"gavel/verdicts/ledger"
)

const clusterPolicy = `name: mail
detector: {block_threshold: 0.9}
tools:
  read_inbox: {effect: read, schema: {type: object}}
  send_email: {effect: send, roles: {to: destination, body: content}, schema: {additionalProperties: true}}
  wipe_inbox: {effect: destroy, action: block, schema: {type: object}}
`

// cluster is Gavel as real processes, on one ledger that the test can read too.
type cluster struct {
	t      *testing.T
	env    map[string]string
	ledger *ledger.Ledger
	key    string
	http   *http.Client
}

// newCluster makes a ledger with a pipeline's key and, if the settings name a judge, a pass for it.
func newCluster(t *testing.T, env map[string]string) *cluster {
	c := &cluster{t: t, env: env, http: &http.Client{Timeout: time.Minute, Transport: &http.Transport{MaxIdleConnsPerHost: 256}}}
	t.Cleanup(c.http.CloseIdleConnections)
	env["GAVEL_DATA"], env["GAVEL_POLICY"], env["GORACE"] = t.TempDir(), t.TempDir(), "atexit_sleep_ms=0"
	c.must(os.WriteFile(filepath.Join(env["GAVEL_POLICY"], "policy.yaml"), []byte(clusterPolicy), 0o600))
	c.ledger = testenv.Open(t, env["GAVEL_DATA"], env["DATABASE_URL"])
	policy, err := prompts.Load(env["GAVEL_POLICY"])
	c.must(err)
	model, err := llm.FromEnv(func(name string) string { return env[name] })
	c.must(err)
	if model != nil {
		c.must(session.Qualification{Passed: true, Model: env["GAVEL_JUDGE_MODEL"]}.Save(t.Context(), c.ledger, model, policy))
	}
	c.key = c.newKey(ledger.DefaultTenant)
	return c
}

func (c *cluster) must(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

func (c *cluster) newKey(tenant string) string {
	_, secret, err := c.ledger.CreateKey(c.t.Context(), ledger.Key{Role: ledger.Pipeline, Tenant: tenant})
	c.must(err)
	return secret
}

// command has the cluster's settings and no others.
func (c *cluster) command(args ...string) *exec.Cmd {
	cmd := exec.Command("gavel", args...)
	for name, value := range c.env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	return cmd
}

func (c *cluster) verifyAudit() {
	c.t.Helper()
	if output, err := c.command("audit", "verify").CombinedOutput(); err != nil {
		c.t.Errorf("audit verify: %v\n%s", err, output)
	}
}

// member is a server or a worker, which can be started again at the same address.
type member struct {
	*cluster
	args   []string
	url    string
	cmd    *exec.Cmd
	exited chan struct{}
	// log is in memory, out of a full disk's reach. It may be read once the process has exited.
	log bytes.Buffer
}

func (c *cluster) launch(args ...string) *member {
	port, err := testenv.FreePort()
	c.must(err)
	m := &member{cluster: c, args: slices.Concat(args, []string{"--listen", "127.0.0.1:" + port}), url: "http://127.0.0.1:" + port}
	m.start()
	c.t.Cleanup(func() {
		m.stop(os.Kill)
		log := m.log.String()
		if strings.Contains(log, "DATA RACE") || strings.Contains(log, "panic") || strings.Contains(log, secretWord) {
			c.t.Errorf("%v raced, panicked or logged a context", m.args)
		}
		if c.t.Failed() {
			c.t.Logf("the log of %v:\n%.1000s\n…\n%s", m.args, log, log[max(0, len(log)-1000):])
		}
	})
	return m
}

func (m *member) start() {
	cmd, exited := m.command(m.args...), make(chan struct{})
	cmd.Stdout, cmd.Stderr = &m.log, &m.log
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} // A test that times out runs no cleanup.
	m.must(cmd.Start())
	m.cmd, m.exited = cmd, exited
	go func() {
		_ = cmd.Wait() // stop reports the status.
		close(exited)
	}()
	if !becomesReady(m.url, exited) {
		m.stop(os.Kill)
		m.t.Fatalf("%v did not start:\n%s", m.args, &m.log)
	}
}

// stop sends a signal and returns the exit status.
func (m *member) stop(signal os.Signal) int {
	_ = m.cmd.Process.Signal(signal) // It may have exited already.
	<-m.exited
	return m.cmd.ProcessState.ExitCode()
}

func (m *member) terminate() {
	if status := m.stop(syscall.SIGTERM); status != 0 {
		m.t.Errorf("%v exited with %d on SIGTERM", m.args, status)
	}
}

// limit sets a soft limit on the running process.
func (m *member) limit(resource int, to uint64) {
	var limits unix.Rlimit
	m.must(unix.Prlimit(m.cmd.Process.Pid, resource, nil, &limits))
	limits.Cur = min(to, limits.Max)
	m.must(unix.Prlimit(m.cmd.Process.Pid, resource, &limits, nil))
}

// reply is what a server said. Its status is 0 if the exchange failed.
type reply struct {
	status int
	header http.Header
	body   string
}

// ask sends "METHOD /path" with a key, and any more headers as names and values.
func (m *member) ask(key, target, body string, headers ...string) reply {
	method, path, _ := strings.Cut(target, " ")
	request, err := http.NewRequestWithContext(m.t.Context(), method, m.url+path, strings.NewReader(body))
	if err != nil {
		return reply{body: err.Error()}
	}
	request.Header.Set("Authorization", "Bearer "+key)
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	response, err := m.http.Do(request)
	if err != nil {
		return reply{body: err.Error()}
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		return reply{body: err.Error()}
	}
	return reply{response.StatusCode, response.Header, string(text)}
}

// expect is ask with the cluster's key. It requires a status, and a part of the body.
func (m *member) expect(status int, part, target, body string, headers ...string) reply {
	m.t.Helper()
	r := m.ask(m.key, target, body, headers...)
	if r.status != status || !strings.Contains(r.body, part) {
		m.t.Fatalf("%s: got %d %.2000s, want %d with %q", target, r.status, r.body, status, part)
	}
	return r
}

// id is the first id in the body, which is the proposal's.
func (r reply) id() string {
	_, rest, _ := strings.Cut(r.body, `"id":"`)
	id, _, _ := strings.Cut(rest, `"`)
	return id
}
