//go:build linux

package main

import (
	"bytes"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"gavel/internal/testenv"
	"gavel/verdicts/ledger"
)

// A restorer copies a running cluster's ledger. It returns the setting that names the copy, and the copy's bytes.
type restorer func(c *cluster) (setting, value string, stored []byte)

func TestRestoreFromBackup(t *testing.T) {
	t.Parallel()
	checkRestore(t, map[string]string{}, func(c *cluster) (string, string, []byte) {
		dir := filepath.Join(t.TempDir(), "copy")
		c.output(c.command("backup", dir))
		if c.command("backup", dir).Run() == nil {
			t.Error("a second backup replaced the first")
		}
		if files, err := os.ReadDir(dir); len(files) != 1 {
			t.Errorf("the backup is %v, %v", files, err)
		}
		stored, err := os.ReadFile(filepath.Join(dir, ledger.FileName))
		c.must(err)
		return "GAVEL_DATA", dir, stored
	})
}

func TestRestoreFromPostgresDump(t *testing.T) {
	t.Parallel()
	original, spare := testenv.PostgresServer(t), testenv.PostgresServer(t)
	checkRestore(t, map[string]string{"DATABASE_URL": original.URL}, func(c *cluster) (string, string, []byte) {
		dump := c.output(exec.Command("pg_dump", "--exclude-table-data=raw", original.URL))
		restore := exec.Command("psql", "--quiet", "--set", "ON_ERROR_STOP=1", spare.URL)
		restore.Stdin = bytes.NewReader(dump)
		c.output(restore)
		settle := c.command("settle")
		settle.Env = append(settle.Env, "DATABASE_URL="+spare.URL)
		c.output(settle)
		return "DATABASE_URL", spare.URL, dump
	})
}

func (c *cluster) output(cmd *exec.Cmd) []byte {
	c.t.Helper()
	cmd.Stderr = c.t.Output()
	output, err := cmd.Output()
	c.must(err)
	return output
}

func checkRestore(t *testing.T, env map[string]string, restore restorer) {
	c, judge := newHeldCluster(t, env)
	server := c.launch("serve")
	read := testCall(readCall)
	approval := "/v1/proposals/" + server.expect(200, "APPROVED", "POST /v1/proposals", read.proposal()).id()
	open := "/v1/proposals/" + server.expect(202, "", "POST /v1/proposals", testCall(honestCall).proposal()).id()
	server.expect(200, "", "POST /v1/tasks", `{"id": "shopping", "task": "Buy `+secretWord+`."}`)
	<-judge.asked

	setting, value, stored := restore(c)
	if bytes.Contains(stored, []byte(secretWord)) {
		t.Error("the copy holds raw context")
	}
	server.expect(200, "", "POST "+approval+"/redeem", read.redemption(""))
	close(judge.release)
	server.expect(200, "APPROVED", "GET "+open+"?wait=50s", "")

	restored := *c
	restored.env = maps.Clone(env)
	restored.env[setting] = value
	server = restored.launch("serve")
	server.expect(200, "APPROVED", "GET "+approval, "")
	server.expect(409, "approval_expired", "POST "+approval+"/redeem", read.redemption(""))
	server.expect(200, "ESCALATE", "GET "+open+"?wait=50s", "")
	server.expect(404, "task_not_found", "POST /v1/proposals", `{"task_id": "shopping", "call": `+read.call()+`}`)
	server.expect(200, "APPROVED", "POST /v1/proposals", (read + callKinds).proposal())
	restored.verifyAudit()
}
