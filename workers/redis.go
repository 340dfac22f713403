package workers

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/hibiken/asynq"
	"github.com/redis/go-redis/v9"
)

// redisServer is what REDIS_URL names: one server, a master that Sentinel chooses, or a cluster.
type redisServer struct {
	// place says where it is, without credentials.
	place   string
	connect func() redis.UniversalClient
}

// The parsers' own messages can quote the password.
var errRedisURL = errors.New("REDIS_URL is not a Redis URL such as redis://user:password@host:6379/0, " +
	"redis://sentinel:26379?master_name=NAME or redis://node:6379?cluster=true")

// parseRedisURL reads go-redis's three forms of URL. Its form for a cluster has no mark of its own, so ours is cluster=true.
func parseRedisURL(redisURL string) (redisServer, error) {
	u, err := url.Parse(redisURL)
	if err != nil {
		return redisServer{}, errRedisURL
	}
	query, cluster := u.Query(), false
	if query.Has("cluster") {
		if cluster, err = strconv.ParseBool(query.Get("cluster")); err != nil {
			return redisServer{}, errRedisURL
		}
		query.Del("cluster")
		u.RawQuery = query.Encode()
	}
	switch {
	case cluster:
		options, err := redis.ParseClusterURL(u.String())
		if err != nil {
			return redisServer{}, errRedisURL
		}
		options.ContextTimeoutEnabled = true
		return serverOf("Redis Cluster at "+strings.Join(options.Addrs, ", "), *options, redis.NewClusterClient), nil
	case query.Has("master_name"):
		options, err := redis.ParseFailoverURL(u.String())
		if err != nil || options.RouteByLatency || options.RouteRandomly || options.ReplicaOnly { // Every command needs the master.
			return redisServer{}, errRedisURL
		}
		options.ContextTimeoutEnabled = true
		return serverOf("Redis Sentinel at "+strings.Join(options.SentinelAddrs, ", "), *options, redis.NewFailoverClient), nil
	}
	options, err := redis.ParseURL(u.String())
	if err != nil {
		return redisServer{}, errRedisURL
	}
	options.ContextTimeoutEnabled = true
	return serverOf("Redis at "+options.Addr, *options, redis.NewClient), nil
}

// serverOf gives each client its own copy of the options, which go-redis changes.
func serverOf[O any, C redis.UniversalClient](place string, options O, newClient func(*O) C) redisServer {
	return redisServer{place, func() redis.UniversalClient { return newClient(new(options)) }}
}

// explain says what could not be done, and what to change.
func (s redisServer) explain(doing string, err error) error {
	var remedy string
	switch text := err.Error(); {
	case strings.Contains(text, "MOVED"), strings.Contains(text, "CROSSSLOT"):
		remedy = "it is a cluster, so add ?cluster=true to REDIS_URL"
	case strings.Contains(text, "NOPERM"), strings.Contains(text, "ACL"), strings.Contains(text, "can't run this command"):
		remedy = "the user's ACL must allow " + neededACL
	case strings.Contains(text, "READONLY"):
		remedy = "it is a replica, so name the master in REDIS_URL, or a Sentinel with ?master_name=NAME"
	case strings.Contains(text, "unknown command"):
		remedy = "Gavel needs Redis 6.2 or later, and a Sentinel needs ?master_name=NAME in REDIS_URL"
	default:
		remedy = "check that it runs, and check REDIS_URL"
	}
	return fmt.Errorf("%s: cannot %s: %w; %s", s.place, doing, err, remedy)
}

const neededACL = "~asynq:* ~gavel:* &asynq:* &gavel-* +@all -@dangerous"

// Ping checks that Redis answers.
func (q *Queue) Ping(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if _, err := q.tickets(ctx); err != nil {
		return q.server.explain("read the queue", err)
	}
	return nil
}

// Place says which Redis the queue is on, without credentials.
func (q *Queue) Place() string { return q.server.place }

// Check tries each kind of command that servers and workers use, on a queue of its own.
func (q *Queue) Check(ctx context.Context) error {
	trial := &Queue{name: q.name + "-check", redis: q.redis, asynq: q.asynq}
	subscription := q.redis.Subscribe(ctx, trial.name)
	defer subscription.Close()
	for _, step := range []struct {
		doing string
		try   func() error
	}{
		{"connect", func() error { return q.redis.Ping(ctx).Err() }},
		{"read the queue", func() error { return q.checkNotCluster(ctx) }},
		{"run the queue's scripts", func() error { return trial.issue(ctx) }},
		{"wait for work", func() error {
			return q.redis.BLMove(ctx, trial.pendingKey(), trial.pendingKey(), "RIGHT", "RIGHT", time.Second).Err()
		}},
		{"empty a queue", func() error { return asynq.NewInspectorFromRedisClient(q.redis).DeleteQueue(trial.name, true) }},
		{"list its servers", func() error { return q.redis.ZRem(ctx, servedKey, trial.name).Err() }},
		{"subscribe to verdicts", func() error { _, err := subscription.Receive(ctx); return err }},
		{"announce a verdict", func() error { return q.redis.Publish(ctx, trial.name, "").Err() }},
	} {
		if err := step.try(); err != nil {
			return q.server.explain(step.doing, err)
		}
	}
	return nil
}

// checkNotCluster fails on a cluster that is taken for one server, even if the queue happens to be on that node.
func (q *Queue) checkNotCluster(ctx context.Context) error {
	if _, known := q.redis.(*redis.ClusterClient); known {
		return nil
	}
	return q.redis.Exists(ctx, "gavel:{a}", "gavel:{b}").Err()
}
