package main

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/prometheus/procfs"

	"gavel/internal/testenv"
)

// process is a program that the rig has started.
type process struct {
	pid     int
	address string
	log     string
	kill    func()
}

// start runs a program with the rig's settings and no others.
func (r *rig) start(program string, args ...string) (*process, error) {
	log, err := os.CreateTemp(r.dir, "log-")
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd := exec.Command(program, args...)
	cmd.Stdout, cmd.Stderr = log, log
	for name, value := range r.env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &process{pid: cmd.Process.Pid, log: log.Name(), kill: sync.OnceFunc(func() {
		_ = cmd.Process.Kill() // It may have exited already, and it exits with an error.
		_ = cmd.Wait()
	})}
	r.cleanups = append(r.cleanups, p.kill)
	return p, nil
}

// listen starts a server whose last argument is its address, and waits until it answers at a path.
func (r *rig) listen(path, program string, args ...string) (*process, error) {
	port, err := testenv.FreePort()
	if err != nil {
		return nil, err
	}
	p, err := r.start(program, append(args, "127.0.0.1:"+port)...)
	if err != nil {
		return nil, err
	}
	p.address = "127.0.0.1:" + port
	ctx, cancel := context.WithTimeout(r.ctx, 30*time.Second)
	defer cancel()
	_, err = backoff.Retry(ctx, func() (any, error) {
		response, err := http.Get("http://" + p.address + path)
		if err != nil {
			return nil, err
		}
		return nil, response.Body.Close()
	}, backoff.WithBackOff(backoff.NewConstantBackOff(20*time.Millisecond)))
	if err != nil {
		return nil, fmt.Errorf("%s did not start: %w\n%s", program, err, p.output())
	}
	return p, nil
}

// usage is what a process has consumed.
type usage struct {
	cpu time.Duration
	// resident and peak are in megabytes.
	resident, peak float64
}

func (p *process) usage() (usage, error) {
	proc, err := procfs.NewProc(p.pid)
	if err != nil {
		return usage{}, err
	}
	stat, err := proc.Stat()
	if err != nil {
		return usage{}, err
	}
	status, err := proc.NewStatus()
	return usage{time.Duration(stat.CPUTime() * float64(time.Second)), float64(status.VmRSS) / 1e6, float64(status.VmHWM) / 1e6}, err
}

// usageOnceIdle waits, for up to half a minute, until background work has ended.
func (p *process) usageOnceIdle() (usage, error) {
	last, err := p.usage()
	for start := time.Now(); err == nil && time.Since(start) < 30*time.Second; {
		time.Sleep(500 * time.Millisecond)
		before := last
		if last, err = p.usage(); last.cpu-before.cpu <= 20*time.Millisecond {
			break
		}
	}
	return last, err
}

func (p *process) output() []byte {
	output, _ := os.ReadFile(p.log) // It only adds to another error.
	return output
}

// capMemory bounds the process's writable memory. Past that, it dies.
func (p *process) capMemory(bytes int) error {
	return exec.Command("prlimit", "--pid", fmt.Sprint(p.pid), fmt.Sprint("--data=", bytes)).Run()
}

// storesCPU returns the CPU time that Redis and PostgreSQL have used, with their child processes'.
func (r *rig) storesCPU() (map[string]time.Duration, error) {
	all, err := procfs.AllProcs()
	used := map[string]time.Duration{}
	for _, proc := range all {
		stat, err := proc.Stat()
		for name, store := range r.stores {
			if err == nil && (stat.PID == store.PID() || stat.PPID == store.PID()) { // A process may just have ended.
				used[name] += time.Duration(stat.CPUTime()*float64(time.Second)) + time.Duration(stat.CUTime+stat.CSTime)*10*time.Millisecond
			}
		}
	}
	return used, err
}
