package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"time"

	"github.com/hibiken/asynq"
	"golang.org/x/sync/errgroup"
)

type roundtripCmd struct{}

func (roundtripCmd) Run(r *rig) error {
	server, _, err := r.pool(0, 64)
	if err != nil {
		return err
	}
	var ours timings
	for end := time.Now().Add(r.Duration); time.Now().Before(end); {
		time.Sleep(20*time.Millisecond + rand.N(20*time.Millisecond))
		one, err := r.drive(server, load{requests: r.mail(mailBytes), expect: judged, callers: 1})
		if err != nil {
			return err
		}
		ours = append(ours, one.timings...)
	}
	slices.Sort(ours)
	fmt.Printf("Gavel, from HTTP request to stored verdict: median %v, p99 %v, of %d\n", ours.at(0.5), ours.at(0.99), len(ours))

	var theirs timings
	err = withAsynq(r.env["REDIS_URL"], func(client *asynq.Client, handled <-chan struct{}) error {
		for end := time.Now().Add(4 * r.Duration); time.Now().Before(end); {
			time.Sleep(rand.N(time.Second)) // Arrivals know nothing of its polling.
			start := time.Now()
			if _, err := client.Enqueue(asynq.NewTask("nothing", nil)); err != nil {
				return err
			}
			<-handled
			theirs = append(theirs, time.Since(start))
		}
		return nil
	})
	if err != nil {
		return err
	}
	slices.Sort(theirs)
	fmt.Printf("asynq, from enqueue to an empty handler:    median %v, p99 %v, of %d\n", theirs.at(0.5), theirs.at(0.99), len(theirs))
	fmt.Printf("Gavel's median is %.0f times lower\n", float64(theirs.at(0.5))/float64(ours.at(0.5)))
	return nil
}

// withAsynq runs an asynq server with its default settings, whose handler waits until its call has been noticed.
func withAsynq(redisURL string, use func(client *asynq.Client, handled <-chan struct{}) error) error {
	redis, err := asynq.ParseRedisURI(redisURL)
	if err != nil {
		return err
	}
	handled := make(chan struct{})
	server := asynq.NewServer(redis, asynq.Config{LogLevel: asynq.FatalLevel})
	err = server.Start(asynq.HandlerFunc(func(context.Context, *asynq.Task) error {
		handled <- struct{}{}
		return nil
	}))
	if err != nil {
		return err
	}
	defer server.Shutdown()
	client := asynq.NewClient(redis)
	defer client.Close()
	return use(client, handled)
}

type inflightCmd struct{}

func (inflightCmd) Run(r *rig) error {
	const inFlight, delay = 500, 500 * time.Millisecond
	server, worker, err := r.pool(delay, inFlight)
	if err != nil {
		return err
	}
	before, err := worker.usage()
	if err != nil {
		return err
	}
	got, err := r.drive(server, load{requests: r.mail(mailBytes), expect: judged, callers: inFlight, ramp: 2 * time.Second, duration: 2 * r.Duration})
	if err != nil {
		return err
	}
	after, err := worker.usage()
	limit := inFlight / delay.Seconds()
	fmt.Printf("%.0f verdicts a second, %.1f%% of the limit of %.0f; median %v, p99 %v\n",
		got.perSecond, 100*got.perSecond/limit, limit, got.at(0.5), got.at(0.99))
	fmt.Printf("CPU for each: %v in the server, %v in the worker, whose memory peaked at %.0f MB; %v\n",
		got.cpu, ((after.cpu - before.cpu) / time.Duration(len(got.timings))).Round(time.Microsecond), after.peak, got.stores)
	return err
}

type killCmd struct {
	Baseline bool `help:"Also wait for asynq's own recovery, which takes one to two minutes."`
}

func (c killCmd) Run(r *rig) error {
	const inFlight, delay = 50, time.Second
	server, worker, err := r.pool(delay, inFlight)
	if err != nil {
		return err
	}
	var callers errgroup.Group
	callers.Go(func() error {
		_, err := r.drive(server, load{requests: r.mail(mailBytes), expect: judged, callers: inFlight})
		return err
	})
	for r.asked.Load() <= inFlight && r.ctx.Err() == nil {
		time.Sleep(time.Millisecond)
	}
	worker.kill()
	killed := time.Now()
	if _, err := r.start(r.Gavel, "worker"); err != nil {
		return err
	}
	if err := callers.Wait(); err != nil {
		return err
	}
	fmt.Printf("Gavel judged all %d again within %.1f s of the kill, the judge's %v included\n", inFlight, time.Since(killed).Seconds(), delay)
	if !c.Baseline {
		return nil
	}
	return killAsynq(r)
}

func killAsynq(r *rig) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	hung, err := r.start(self, "hang", r.env["REDIS_URL"])
	if err != nil {
		return err
	}
	for output := []byte{}; len(output) == 0 && err == nil; output, err = os.ReadFile(hung.log) {
		time.Sleep(10 * time.Millisecond)
	}
	hung.kill()
	killed := time.Now()
	return withAsynq(r.env["REDIS_URL"], func(_ *asynq.Client, handled <-chan struct{}) error {
		select {
		case <-handled:
			fmt.Printf("asynq handled its task again %.0f s after the kill\n", time.Since(killed).Seconds())
		case <-r.ctx.Done():
		}
		return r.ctx.Err()
	})
}

// hangCmd is the asynq worker that killAsynq kills: it takes one task, says so, and never finishes.
type hangCmd struct {
	Redis string `arg:""`
}

func (c hangCmd) Run(r *rig) error {
	return withAsynq(c.Redis, func(client *asynq.Client, _ <-chan struct{}) error {
		if _, err := client.Enqueue(asynq.NewTask("nothing", nil)); err != nil {
			return err
		}
		time.Sleep(2 * time.Second) // Its polling takes at most 1.5 s.
		fmt.Println("taken")
		<-r.ctx.Done()
		return nil
	})
}
