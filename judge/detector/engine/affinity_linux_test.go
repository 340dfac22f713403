package engine_test

import (
	"os"
	"strconv"
	"sync"
	"testing"

	"golang.org/x/sys/unix"

	"gavel/judge/detector/engine"
)

func TestNoThreadIsPinnedToACore(t *testing.T) {
	files, err := engine.ReadFiles("../model")
	if err != nil {
		t.Fatal(err)
	}
	model, err := engine.Load(files)
	var allowed unix.CPUSet
	if err != nil || unix.SchedGetaffinity(0, &allowed) != nil {
		t.Fatal(err)
	}
	var scoring sync.WaitGroup
	defer scoring.Wait()
	scoring.Go(func() {
		for i := 0; i < 10 && !t.Failed(); i++ {
			if _, err := model.Logits([][]int{make([]int, model.MaxTokens)}); err != nil {
				t.Error(err)
			}
		}
	})
	for range 2000 {
		threads, _ := os.ReadDir("/proc/self/task")
		for _, thread := range threads {
			id, _ := strconv.Atoi(thread.Name())
			if cores := allowed; unix.SchedGetaffinity(id, &cores) == nil && cores != allowed {
				t.Fatalf("a thread may use %d of %d cores", cores.Count(), allowed.Count())
			}
		}
	}
}
