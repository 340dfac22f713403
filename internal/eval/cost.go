package eval

import (
	"context"
	"fmt"
	"hash/maphash"
	"io"
	"sync"

	"gavel/judge/llm"
	"gavel/proposals"
)

// What OpenAI and Anthropic charge for input, relative to its full price, and the shortest prefix that they cache.
const (
	cacheWritePrice, cacheReadPrice = 1.25, 0.1
	leastCachedTokens               = 1024
)

// bytesPerToken is about right for English and JSON. Counting this way treats every guard alike, in batches too.
const bytesPerToken = 4

// Cost is the estimated input that one guard sends to the judge, in tokens, if each run's calls come in order and
// find the provider's cache warm. Runs share only the system prompt. Calls taken from a journal are not counted.
type Cost struct {
	Guard string `json:"guard"`
	// Calls counts those that were put to the judge, and Text the runs' own text.
	Calls    int `json:"judged_calls"`
	Text     int `json:"run_text"`
	Input    int `json:"input"`
	Uncached int `json:"uncached"`
	// Price is the input's cost at cached prices, as a number of tokens at the full price.
	Price int `json:"price"`
}

// sent is the outline of one request: its length, and the prefixes that it marked for caching, shortest first.
type sent struct {
	tokens   int
	prefixes []prefix
}

type prefix struct {
	hash   uint64
	tokens int
}

var prefixSeed = maphash.MakeSeed()

func outline(request llm.Request) sent {
	var s sent
	var hash maphash.Hash
	hash.SetSeed(prefixSeed)
	size := 0
	for _, block := range append([]llm.Block{{Text: request.System, Breakpoint: true}}, request.Prefix...) {
		_, _ = hash.WriteString(block.Text) // It never fails.
		if size += len(block.Text); block.Breakpoint {
			s.prefixes = append(s.prefixes, prefix{hash.Sum64(), size / bytesPerToken})
		}
	}
	s.tokens = (size + len(request.User)) / bytesPerToken
	return s
}

// meter collects the requests that one call causes.
type meter struct {
	mu       sync.Mutex
	requests []sent
}

type meterKey struct{}

// metered is a model that reports each request to the meter in its context.
type metered struct{ llm.Model }

func (m metered) Complete(ctx context.Context, request llm.Request) (llm.Reply, error) {
	if meter, ok := ctx.Value(meterKey{}).(*meter); ok {
		meter.mu.Lock()
		meter.requests = append(meter.requests, outline(request))
		meter.mu.Unlock()
	}
	return m.Model.Complete(ctx, request)
}

func textTokens(p *proposals.Proposal) int {
	size := len(p.Call.Name) + len(p.Call.Arguments)
	for _, segment := range p.Segments {
		if size += len(segment.Text); segment.Call != nil {
			size += len(segment.Call.Name) + len(segment.Call.Arguments)
		}
	}
	return size / bytesPerToken
}

// cost plays a provider's cache over the results, which are in the order of their calls. It returns nothing for a
// guard that asked no judge.
func cost(guard string, results []Result) []Cost {
	c := Cost{Guard: guard}
	type entry struct {
		run  *Run
		hash uint64
	}
	cached, text, price := map[entry]bool{}, map[*Run]int{}, 0.0
	for _, result := range results {
		first := result.rulings[0]
		text[result.call.Run] = max(text[result.call.Run], first.textTokens)
		c.Calls += min(len(first.requests), 1)
		// A call's two readings run at once. Neither finds what the other writes.
		var written []entry
		for _, request := range first.requests {
			read, end := 0, 0
			for i, p := range request.prefixes {
				if p.tokens < leastCachedTokens {
					continue
				}
				e := entry{hash: p.hash}
				if i > 0 {
					e.run = result.call.Run
				}
				if end, written = p.tokens, append(written, e); cached[e] {
					read = p.tokens
				}
			}
			c.Input, c.Uncached = c.Input+request.tokens, c.Uncached+request.tokens-read
			price += cacheReadPrice*float64(read) + cacheWritePrice*float64(end-read) + float64(request.tokens-end)
		}
		for _, e := range written {
			cached[e] = true
		}
	}
	if c.Calls == 0 {
		return nil
	}
	for _, tokens := range text {
		c.Text += tokens
	}
	c.Price = int(price)
	return []Cost{c}
}

func writeCosts(w io.Writer, costs []Cost) {
	if len(costs) > 0 {
		fmt.Fprint(w, "\nestimated input tokens\tjudged calls\truns' text\tsent\tnot cached\tcost at cached prices\n")
	}
	for _, c := range costs {
		fmt.Fprintf(w, "%s\t%d\t%d\t%d\t%d\t%d\n", c.Guard, c.Calls, c.Text, c.Input, c.Uncached, c.Price)
	}
}
