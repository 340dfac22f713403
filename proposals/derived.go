package proposals

import (
	"reflect"
	"sync"
)

// Derived holds what has been worked out from one segment's text and call.
type Derived struct {
	text   string
	call   *Call
	values sync.Map // reflect.Type to func() T
}

// Retain marks a segment that will be examined again and again, as a task's are, so that Derive keeps its results.
// Copies of the segment share them, until a copy's Text or Call is replaced.
func (s *Segment) Retain() { s.Derived = &Derived{text: s.Text, call: s.Call} }

// Retained reports whether Derive keeps its results for the segment.
func (s *Segment) Retained() bool {
	return s.Derived != nil && s.Derived.text == s.Text && s.Derived.call == s.Call
}

// Derive returns compute(s), which for a retained segment runs once for each type T. So compute must depend on
// nothing but Text and Call, T must be the caller's own type, and no one may change the result.
func Derive[T any](s *Segment, compute func(*Segment) T) T {
	if !s.Retained() {
		return compute(s)
	}
	once, ok := s.Derived.values.Load(reflect.TypeFor[T]())
	if !ok {
		once, _ = s.Derived.values.LoadOrStore(reflect.TypeFor[T](), sync.OnceValue(func() T { return compute(s) }))
	}
	return once.(func() T)()
}

// Clear frees the results. They are worked out again if they are needed.
func (d *Derived) Clear() { d.values.Clear() }
