package gateway

import (
	"math"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

const (
	// idleTime is how long a conversation is kept after its last use, as a task is.
	idleTime = 12 * time.Hour
	// overhead is about what one record takes beyond its text.
	overhead = 512
)

type kind int

const (
	responseKind kind = iota
	itemKind
	threadKind
	turnKind
	promptKind
	delegationKind
	replyKind
	digestKind
	callCountKind
)

// address names a record. Its key is empty where ids are the provider's, and so the same for all keys.
type address struct {
	kind      kind
	keyID, id string
}

type record struct {
	value any
	owner string
	size  int
	used  time.Time
}

// memory keeps records in this process alone, and forgets the least recently used first.
type memory struct {
	mu          sync.Mutex
	records     *simplelru.LRU[address, *record]
	size, limit int
	sweeper     *time.Timer
}

func newMemory(limit int) *memory {
	m := &memory{limit: limit}
	m.records, _ = simplelru.NewLRU(math.MaxInt, func(_ address, r *record) { m.size -= r.size }) // The size is positive.
	m.mu.Lock()
	defer m.mu.Unlock()
	m.sweeper = time.AfterFunc(idleTime, m.sweep)
	return m
}

func (m *memory) put(at address, owner string, value any, size int) {
	if at.id == "" {
		return
	}
	at.id = strings.Clone(at.id) // It would keep alive the whole document that it came from.
	m.mu.Lock()
	defer m.mu.Unlock()
	m.records.Remove(at)
	m.records.Add(at, &record{value, owner, size + overhead, time.Now()})
	for m.size += size + overhead; m.size > m.limit && m.records.Len() > 0; {
		m.records.RemoveOldest()
	}
}

// get returns nil for a record that is not there.
func (m *memory) get(at address) (value any, owner string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	r, ok := m.records.Get(at)
	if !ok {
		return nil, ""
	}
	r.used = time.Now()
	return r.value, r.owner
}

func (m *memory) forget(at address) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.records.Remove(at)
}

// sweep forgets the idle records, and comes back when the next will be.
func (m *memory) sweep() {
	m.mu.Lock()
	defer m.mu.Unlock()
	next := idleTime
	for _, oldest, ok := m.records.GetOldest(); ok; _, oldest, ok = m.records.GetOldest() {
		if left := idleTime - time.Since(oldest.used); left > 0 {
			next = left
			break
		}
		m.records.RemoveOldest()
	}
	m.sweeper.Reset(next)
}

func (m *memory) close() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.sweeper.Stop()
	m.records.Purge()
}
