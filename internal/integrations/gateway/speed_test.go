package gateway

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"gavel/internal/app"
	"gavel/internal/app/apptest"
	"gavel/internal/server"
	"gavel/prompts"
	"gavel/verdicts/ledger"
)

// BenchmarkAddedLatency asks a scripted model for a streamed reply, directly and through the gateway by turns, and
// reports the medians' differences. The time to a call is counted from the moment when the model finishes it, and
// includes a verdict stored in SQLite and its redemption.
func BenchmarkAddedLatency(b *testing.B) {
	for _, p := range []protocol{chat{}, responses{}, messages{}} {
		for _, turns := range []int{1, 20, 200} {
			b.Run(fmt.Sprintf("%s/turns=%d", p.path()[1:], turns), func(b *testing.B) {
				a := converse(b, p, turns)
				pause := make(chan struct{})
				a.model.steps, a.model.repeat = []step{{text: "Go on.", calls: []string{read}, pause: pause}}, true
				var token, call [2][]time.Duration
				for b.Loop() {
					for i, url := range []string{a.direct, a.gatewayURL} {
						a.url = url
						first, approved := timeReply(a.testAgent, pause)
						token[i], call[i] = append(token[i], first), append(call[i], approved)
					}
				}
				_, body := a.request()
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(float64(len(body))/1000, "kB")
				b.ReportMetric(median(token[1])-median(token[0]), "ms/token")
				b.ReportMetric(median(call[1])-median(call[0]), "ms/call")
			})
		}
	}
}

type timedAgent struct {
	*testAgent
	gatewayURL string
}

// converse makes a history of reads with 2 kB results, and puts a server with no test hooks behind the gateway.
func converse(b *testing.B, p protocol, turns int) timedAgent {
	steps := slices.Repeat([]step{calling(read)}, turns)
	a := (testAgent{rig: newRig(b, steps...), protocol: p}).prompt("Look after my shop.")
	policy, err := prompts.Load("testdata/policy")
	if err != nil {
		b.Fatal(err)
	}
	gavel := apptest.New(b, app.Config{Served: policy})
	web := httptest.NewServer(server.New(gavel.App))
	b.Cleanup(web.Close)
	_, a.Key = apptest.Key(b, gavel, ledger.Key{Role: ledger.Pipeline})
	a.gateway.config.Server = web.URL
	words, random := strings.Fields(`order 1042 was "late" and the café owes a refund to ana@example.com by Monday.`), rand.New(rand.NewPCG(1, 2))
	for range turns {
		a.want(read)
		var result strings.Builder
		for result.Len() < 2000 {
			result.WriteString(words[random.IntN(len(words))] + " ")
		}
		last := &a.items[len(a.items)-1]
		*last = strings.Replace(*last, `"Fine."`, quote(result.String()), 1)
	}
	a.stream, a.members = true, `,"tools":[{"name":"read_mail"}]`
	return timedAgent{a, a.url}
}

// generating is how long the model takes between its first token and its call. A real one takes far longer.
const generating = 20 * time.Millisecond

func timeReply(a *testAgent, pause chan struct{}) (token, call time.Duration) {
	route, body := a.request()
	started := time.Now()
	response, err := a.begin(a.Context(), a.Key, route, body)
	if err != nil || response.StatusCode != http.StatusOK {
		a.Fatal(response, err)
	}
	defer response.Body.Close()
	for lines := bufio.NewScanner(response.Body); lines.Scan(); {
		if line := lines.Text(); token == 0 && strings.Contains(line, `"Go "`) {
			token = time.Since(started)
			time.Sleep(generating)
			started = time.Now()
			pause <- struct{}{}
		} else if call == 0 && strings.Contains(line, "read_mail") {
			call = time.Since(started)
		}
	}
	if call == 0 {
		a.Fatal("the call did not come")
	}
	return token, call
}

func median(times []time.Duration) float64 {
	slices.Sort(times)
	return times[len(times)/2].Seconds() * 1000
}
