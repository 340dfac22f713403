package gate

import (
	"container/list"
	"context"
	"slices"
	"sync"
	"time"

	"gavel/judge/provenance"
	"gavel/proposals"
	"gavel/verdicts/ledger"
)

// textIdle also bounds how long a task that another process has closed stays in this one's memory.
const textIdle = 5 * time.Minute

// textCache keeps busy tasks' text, decoded and indexed, so that a call reads and indexes only what is new.
type textCache struct {
	capacity int

	mu           sync.Mutex
	byGeneration map[string]*taskText
	size         int
	// idle lists the generations that are not in use, the longest unused first.
	idle list.List
}

// taskText is the first parts of a task's text. It only grows, and its segments never change.
type taskText struct {
	// turn is held to read or add to the fields of this group.
	turn     chan struct{}
	actor    *proposals.Actor
	segments []proposals.Segment
	// ends holds the number of segments up to the end of each part.
	ends []int

	// The cache's lock guards the rest.
	users, size int
	used        time.Time
	forgotten   bool
	idle        *list.Element
}

func newTextCache(capacity int) *textCache {
	return &textCache{capacity: capacity, byGeneration: map[string]*taskText{}}
}

// uncounted returns the memory that using a text would take beyond the cache's capacity or present size.
func (c *textCache) uncounted(ref ledger.TextRef) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	if t := c.byGeneration[ref.Generation]; t != nil && c.size <= c.capacity {
		return max(0, indexedSize(ref)-t.size)
	}
	return indexedSize(ref)
}

// use keeps a text and its index in the cache until done is called. Its segments stay valid after that, but may lose
// their index.
func (c *textCache) use(ref ledger.TextRef) (_ *taskText, done func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	t := c.byGeneration[ref.Generation]
	if t == nil {
		t = &taskText{turn: make(chan struct{}, 1)}
		c.byGeneration[ref.Generation] = t
	}
	if t.users++; t.idle != nil {
		c.idle.Remove(t.idle)
		t.idle = nil
	}
	return t, sync.OnceFunc(func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		growth := max(0, indexedSize(ref)-t.size)
		t.users, t.used, t.size, c.size = t.users-1, time.Now(), t.size+growth, c.size+growth
		if t.users == 0 {
			t.idle = c.idle.PushBack(ref.Generation)
		}
		if t.forgotten {
			c.drop(ref.Generation)
		}
		c.dropWhile(func(*taskText) bool { return c.size > c.capacity })
	})
}

// dropWhile drops the texts that have gone unused for longest.
func (c *textCache) dropWhile(due func(*taskText) bool) {
	for c.idle.Len() > 0 {
		oldest := c.idle.Front().Value.(string)
		if !due(c.byGeneration[oldest]) {
			return
		}
		c.drop(oldest)
	}
}

// drop removes a text as soon as it is not in use. A call that waits for the judge may still hold its segments, so
// their indexes are freed one by one.
func (c *textCache) drop(generation string) {
	t := c.byGeneration[generation]
	if t == nil {
		return
	}
	if t.forgotten = true; t.users > 0 {
		return
	}
	delete(c.byGeneration, generation)
	c.idle.Remove(t.idle)
	c.size -= t.size
	for i := range t.segments {
		t.segments[i].Derived.Clear()
	}
}

func (c *textCache) forget(generation string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.drop(generation)
}

func (c *textCache) forgetIdle() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.dropWhile(func(t *taskText) bool { return time.Since(t.used) > textIdle })
}

// appended indexes the part with which a task has just grown to ref, if the parts before it are here.
func (c *textCache) appended(ref ledger.TextRef, part []proposals.Segment) {
	c.mu.Lock()
	_, known := c.byGeneration[ref.Generation]
	c.mu.Unlock()
	if !known && ref.Parts > 1 {
		return
	}
	t, done := c.use(ref)
	defer done()
	select {
	case t.turn <- struct{}{}:
	default: // Whoever needs the part will read it.
		return
	}
	var added []proposals.Segment
	if len(t.ends) == ref.Parts-1 {
		added = t.add(part)
	}
	<-t.turn
	for i := range added {
		provenance.Prepare(&added[i])
	}
}

// read returns the task's actor and the segments that ref covers, and fetches the parts that are missing. It gives
// ErrNotFound once the text has been erased.
func (t *taskText) read(ctx context.Context, l *ledger.Ledger, ref ledger.TextRef) (*proposals.Actor, []proposals.Segment, error) {
	select {
	case t.turn <- struct{}{}:
		defer func() { <-t.turn }()
	case <-ctx.Done():
		return nil, nil, ctx.Err()
	}
	if t.actor == nil {
		actor, err := l.Read(ctx).TaskActor(ref)
		if err != nil {
			return nil, nil, err
		}
		t.actor = &actor
	}
	if len(t.ends) < ref.Parts {
		parts, err := l.Read(ctx).TaskParts(ref, len(t.ends))
		if err != nil {
			return nil, nil, err
		}
		for _, part := range parts {
			t.add(part)
		}
	}
	if ref.Parts == 0 {
		return t.actor, nil, nil
	}
	return t.actor, slices.Clip(t.segments[:t.ends[ref.Parts-1]]), nil
}

func (t *taskText) add(part []proposals.Segment) (added []proposals.Segment) {
	t.segments = append(t.segments, part...)
	t.ends, added = append(t.ends, len(t.segments)), t.segments[len(t.segments)-len(part):]
	for i := range added {
		added[i].Retain()
	}
	return added
}
