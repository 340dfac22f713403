package workers

import (
	"context"
	"strings"
	"testing"
	"time"

	"gavel/internal/testenv"
)

// The proposal that arrives during the failover has no ticket, so the worker must find it in the ledger.
func TestQueueSurvivesAFailover(t *testing.T) {
	t.Parallel()
	for name, setUp := range map[string]func(testing.TB) (string, *testenv.Server){
		"sentinel": testenv.RedisSentinel,
		"cluster": func(t testing.TB) (string, *testenv.Server) {
			url, master := testenv.RedisCluster(t)
			if err := open(t.(*testing.T), url).Check(t.Context()); err == nil || !strings.Contains(err.Error(), "cluster=true") {
				t.Errorf("a cluster taken for one server: %v", err)
			}
			return url + "?cluster=true", master
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			url, master := setUp(t)
			q := open(t, url)
			q.pollInterval = pollInterval
			must(t, q.Check(t.Context()))
			announced := make(chan string, 1000)
			start(t, func(ctx context.Context) { q.Listen(ctx, func(id string) { announced <- id }) })
			finished := finish(t, q)
			pass := func(id string) {
				awaitBlocked(t, q)
				admit(t, q, id)
				must(t, q.issue(t.Context()))
				if p := next(t, finished); p.Draft.ID != id {
					t.Errorf("got %s, want %s", p.Draft.ID, id)
				}
				eventually(t, "a hint arrives", func() bool {
					q.Announce(id)
					return len(announced) > 0 && <-announced == id
				})
			}
			pass("before")
			master.Stop()
			admit(t, q, "during")
			next(t, finished)
			eventually(t, "the replica takes over", func() bool { return q.Ping(t.Context()) == nil })
			pass("after")
		})
	}
}

func TestCheckNamesWhatRedisRefuses(t *testing.T) {
	t.Parallel()
	url := testenv.Redis(t)
	admin := open(t, url)
	for rules, want := range map[string]string{
		neededACL:                  "",
		neededACL + " -@scripting": "scripts",
		neededACL + " -blmove":     "wait for work",
		neededACL + " -publish":    "announce",
		"~* resetchannels +@all":   "subscribe",
		"~gavel:* &* +@all":        "scripts",
	} {
		must(t, admin.redis.ACLSetUser(t.Context(), "gavel", strings.Fields("reset on >hunter2 "+rules)...).Err())
		err := open(t, strings.Replace(url, "//", "//gavel:hunter2@", 1)).Check(t.Context())
		if (err == nil) != (want == "") || err != nil && (!strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), neededACL)) {
			t.Errorf("with %s: got %v, want %q", rules, err, want)
		}
	}
}

func TestTheStatedACLIsEnough(t *testing.T) {
	t.Parallel()
	url := testenv.RedisServer(t, strings.Fields("--user gavel on >hunter2 "+neededACL)...).URL
	q := open(t, strings.Replace(url, "//", "//gavel:hunter2@", 1))
	finished := finish(t, q)
	awaitBlocked(t, open(t, url))
	admit(t, q, "a")
	must(t, q.issue(t.Context()))
	next(t, finished)
	if denied := open(t, url).redis.ACLLog(t.Context(), 10).Val(); len(denied) > 0 {
		t.Errorf("denied: %+v", denied[0])
	}
}

func TestBadRedisURLKeepsItsPassword(t *testing.T) {
	t.Parallel()
	for _, rest := range []string{"[broken", "h?cluster=maybe", "h?cluster=true&x=1", "h?master_name=m&x=1", "h?master_name=m&route_randomly=true", "h/x"} {
		if _, err := parseRedisURL("redis://user:hunter2@" + rest); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", rest, err)
		}
	}
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for start := time.Now(); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			t.Fatal("still waiting until " + what)
		}
	}
}
