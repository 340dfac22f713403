package testenv

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/redis/go-redis/v9"
)

// Redis starts a Redis for one test, and returns its URL.
func Redis(t testing.TB) string {
	t.Helper()
	return RedisServer(t).URL
}

// RedisServer starts a Redis for one test, with further arguments for redis-server. It keeps nothing over a restart.
func RedisServer(t testing.TB, args ...string) *Server {
	t.Helper()
	return own(t, "redis-server", func() (*Server, error) { return StartRedis(args...) })
}

// StartRedis starts a Redis that the caller must Remove.
func StartRedis(args ...string) (*Server, error) {
	program, err := exec.LookPath("redis-server")
	if err != nil {
		return nil, err
	}
	port, err := FreePort()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "gavel-redis-")
	if err != nil {
		return nil, err
	}
	config := filepath.Join(dir, "redis.conf") // A Sentinel needs one that it can rewrite.
	if err := os.WriteFile(config, []byte("bind 127.0.0.1\nsave \"\"\nrepl-diskless-sync-delay 0\nport "+port+"\n"), 0o600); err != nil {
		return nil, err
	}
	s := &Server{
		URL: "redis://127.0.0.1:" + port, dir: dir, halt: os.Kill,
		command: func() *exec.Cmd { return exec.Command(program, append([]string{config}, args...)...) },
		ping: func(context.Context) error {
			conn, err := net.Dial("tcp", "127.0.0.1:"+port)
			if err != nil {
				return err
			}
			return conn.Close()
		},
	}
	return s, s.Start()
}

// RedisSentinel starts a master, a replica and a Sentinel. It returns their REDIS_URL once stopping the master would
// bring a failover.
func RedisSentinel(t testing.TB) (url string, master *Server) {
	t.Helper()
	master = RedisServer(t)
	replica := RedisServer(t, "--replicaof", "127.0.0.1", master.port())
	replica.await(t, "master_link_status:up", "INFO", "replication")
	sentinel := RedisServer(t, "--sentinel")
	sentinel.await(t, "OK", "SENTINEL", "MONITOR", "gavel", "127.0.0.1", master.port(), "1")
	sentinel.await(t, "OK", "SENTINEL", "SET", "gavel", "down-after-milliseconds", "1000", "failover-timeout", "3000")
	sentinel.await(t, "master-link-status:ok", "SENTINEL", "REPLICAS", "gavel")
	return sentinel.URL + "?master_name=gavel", master
}

// RedisCluster starts three masters, of which the first holds nearly every slot and has a replica. It returns the URL
// of the second, once stopping the first would bring a failover.
func RedisCluster(t testing.TB) (url string, master *Server) {
	t.Helper()
	var nodes []*Server
	var firstBus string
	for _, slots := range [][2]string{{"2", "16383"}, {"0", "0"}, {"1", "1"}, {}} {
		bus, err := FreePort()
		check(t, err)
		node := RedisServer(t, "--cluster-enabled", "yes", "--cluster-port", bus, "--cluster-node-timeout", "1000",
			"--cluster-replica-validity-factor", "0")
		if slots[0] != "" {
			node.await(t, "OK", "CLUSTER", "ADDSLOTSRANGE", slots[0], slots[1])
		}
		if nodes = append(nodes, node); len(nodes) == 1 {
			firstBus = bus
		}
		node.await(t, "OK", "CLUSTER", "MEET", "127.0.0.1", nodes[0].port(), firstBus)
	}
	id := nodes[0].await(t, "", "CLUSTER", "MYID")
	nodes[3].await(t, "OK", "CLUSTER", "REPLICATE", id)
	nodes[3].await(t, "master_link_status:up", "INFO", "replication")
	for _, node := range nodes {
		node.await(t, "slave "+id, "CLUSTER", "NODES")
		node.await(t, "cluster_state:ok", "CLUSTER", "INFO")
	}
	return nodes[1].URL, nodes[0]
}

func (s *Server) port() string { return s.URL[strings.LastIndex(s.URL, ":")+1:] }

// await repeats a Redis command until its reply holds want, and returns that reply.
func (s *Server) await(t testing.TB, want string, command ...any) string {
	t.Helper()
	client := redis.NewClient(&redis.Options{Addr: "127.0.0.1:" + s.port()})
	defer client.Close()
	reply, err := backoff.Retry(t.Context(), func() (string, error) {
		result := client.Do(t.Context(), command...)
		if reply := fmt.Sprint(result.Val()); result.Err() == nil && strings.Contains(reply, want) {
			return reply, nil
		}
		return "", errors.New(result.String())
	}, backoff.WithBackOff(backoff.NewConstantBackOff(50*time.Millisecond)), backoff.WithMaxElapsedTime(time.Minute))
	check(t, err)
	return reply
}
