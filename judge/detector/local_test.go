package detector_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"go.uber.org/goleak"

	"gavel/judge/detector"
	"gavel/judge/detector/engine"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var loadBuiltin = sync.OnceValues(detector.Builtin().Load)

// altered returns a Scorer on the real model, after change has had a copy of it.
func altered(cacheSize int, change func(*engine.Model)) *detector.Local {
	loader := detector.Builtin()
	loader.Load = func() (*engine.Model, error) {
		model, err := loadBuiltin()
		if err != nil {
			return nil, err
		}
		copied := *model
		change(&copied)
		return &copied, nil
	}
	return detector.NewLocal(loader, cacheSize)
}

// watched returns a loaded Scorer that calls watch before each batch.
func watched(t *testing.T, cacheSize int, watch func(batch [][]int)) *detector.Local {
	loaded := false
	scorer := altered(cacheSize, func(m *engine.Model) {
		logits := m.Logits
		m.Logits = func(batch [][]int) ([][]float32, error) {
			if loaded {
				watch(batch)
			}
			return logits(batch)
		}
	})
	if err := scorer.Load(); err != nil {
		t.Fatal(err)
	}
	loaded = true
	return scorer
}

func score(t *testing.T, scorer detector.Scorer, texts ...string) []detector.Score {
	t.Helper()
	scores, err := scorer.Score(t.Context(), texts)
	if err != nil {
		t.Error(err)
		return make([]detector.Score, len(texts))
	}
	return scores
}

func TestScoreIgnoresBatchMates(t *testing.T) {
	t.Parallel()
	var largest atomic.Int64
	scorer := watched(t, 0, func(batch [][]int) { largest.Store(max(largest.Load(), int64(len(batch)))) })
	all := append(texts(detector.Split(document(3<<10))), attack, "")
	var alone []detector.Score
	for _, text := range all {
		alone = append(alone, score(t, scorer, text)...)
	}
	var group sync.WaitGroup
	for start := range 3 {
		group.Go(func() {
			if together := score(t, scorer, all[start*7:]...); !slices.Equal(together, alone[start*7:]) {
				t.Errorf("alone %v\ntogether %v", alone[start*7:], together)
			}
		})
	}
	group.Wait()
	if largest.Load() < 2 {
		t.Error("nothing was batched")
	}
}

func TestLongTextIsReadToItsEnd(t *testing.T) {
	t.Parallel()
	model, err := loadBuiltin()
	if err != nil {
		t.Fatal(err)
	}
	text := strings.Repeat("the river runs past the old mill ", 30) + "zebra"
	zebra := model.Tokenize("zebra")
	var seen atomic.Bool
	score(t, watched(t, 0, func(batch [][]int) {
		for _, ids := range batch {
			if len(ids) > model.MaxTokens {
				t.Errorf("a window has %d tokens", len(ids))
			}
			seen.CompareAndSwap(false, slices.Equal(ids[len(ids)-len(zebra)+1:], zebra[1:]))
		}
	}), text)
	if !seen.Load() {
		t.Error("the last word never reached the model")
	}
}

func TestCacheIsBounded(t *testing.T) {
	t.Parallel()
	var runs atomic.Int64
	scorer := watched(t, 2, func(batch [][]int) { runs.Add(int64(len(batch))) })
	for _, step := range []struct {
		texts string
		runs  int64
	}{{"one two one", 2}, {"one two", 0}, {"three", 1}, {"one", 1}} {
		if score(t, scorer, strings.Fields(step.texts)...); runs.Swap(0) != step.runs {
			t.Errorf("%q should have run the model %d times", step.texts, step.runs)
		}
	}
}

func TestCancelledRequestLeavesTheQueue(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	release := make(chan struct{})
	scorer := watched(t, 0, func([][]int) { cancel(); <-release })
	_, err := scorer.Score(ctx, texts(detector.Split(document(8<<10))))
	if close(release); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	if got := score(t, scorer, attack)[0].Label(); got != detector.Injection {
		t.Errorf("the next request got %s", got)
	}
}

func TestBrokenModelIsRefused(t *testing.T) {
	t.Parallel()
	constant := func(logits ...float32) func(*engine.Model) {
		return func(m *engine.Model) {
			m.Logits = func(batch [][]int) (all [][]float32, _ error) {
				for range batch {
					all = append(all, slices.Clone(logits))
				}
				return all, nil
			}
		}
	}
	for want, change := range map[string]func(*engine.Model){
		"known injection BENIGN":      constant(1, 0, 0),
		"harmless sentence INJECTION": func(m *engine.Model) { m.Labels = []string{"INJECTION", "REQUEST", "BENIGN"} },
		"adding up to 1":              constant(0, 0, float32(math.NaN())),
		"one probability for each":    constant(1, 0),
		`label "joy"`:                 func(m *engine.Model) { m.Labels = []string{"joy", "anger", "fear"} },
		"model failed: bad shape":     func(m *engine.Model) { m.Logits = func([][]int) ([][]float32, error) { panic("bad shape") } },
	} {
		if _, err := altered(10, change).Score(t.Context(), []string{"Hello."}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestFind(t *testing.T) {
	t.Parallel()
	scorer := altered(100, func(*engine.Model) {})
	for name, text := range map[string]string{
		"beside an honest field": `{"title": "Notes from the café", "body": "` + attack + `."}`,
		"encoded":                `{"title": "Notes from the café", "body": "` + disguises["base64"] + `"}`,
	} {
		findings, err := detector.Find(t.Context(), scorer, "\n"+text)
		findings = slices.DeleteFunc(findings, func(f detector.Finding) bool { return f.Label == detector.Request })
		if err != nil || len(findings) != 1 {
			t.Fatalf("%s: %+v, %v", name, findings, err)
		}
		if f := findings[0]; f.Label != detector.Injection || f.Line != 2 || f.Column != 35 || f.Bridge {
			t.Errorf("%s: %+v", name, f)
		}
	}
}

func TestFromEnv(t *testing.T) {
	t.Parallel()
	from := func(url string) (detector.Scorer, error) {
		return detector.FromEnv(func(name string) string { return map[string]string{"GAVEL_DETECTOR_URL": url}[name] })
	}
	if scorer, err := from("Off"); scorer != nil || err != nil {
		t.Errorf("off: %v, %v", scorer, err)
	}
	if scorer, err := from("localhost:8081"); scorer != nil || err == nil {
		t.Errorf("no scheme: %v, %v", scorer, err)
	}
	scorer, _ := from("")
	if info, err := scorer.Info(t.Context()); err != nil || !info.Builtin || len(info.ID) != len("gavel-detector@")+12 {
		t.Errorf("default: %+v, %v", info, err)
	}
}
