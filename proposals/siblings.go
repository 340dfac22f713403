package proposals

import "slices"

// EarlierCalls lists the calls that come before the proposed one: those in the segments, and then its siblings.
func (p *Proposal) EarlierCalls() []Call {
	var calls []Call
	for _, segment := range p.Segments {
		if segment.Call != nil {
			calls = append(calls, *segment.Call)
		}
	}
	return append(calls, p.Siblings()...)
}

// IsRepeat reports whether the agent has made the proposed call before.
func (p *Proposal) IsRepeat() bool {
	return slices.ContainsFunc(p.EarlierCalls(), func(call Call) bool {
		return call.Name == p.Call.Name && call.canonical()[1] == string(p.Call.Arguments)
	})
}

// Siblings lists the pending calls that come before the proposed one. Of several equal calls the proposed one is
// taken to be the last, and if it is not there at all, to follow them all.
func (p *Proposal) Siblings() []Call {
	proposed := p.Call.canonical()
	for i, call := range slices.Backward(p.PendingCalls) {
		if call.canonical() == proposed {
			return p.PendingCalls[:i]
		}
	}
	return p.PendingCalls
}

// canonical is equal for two calls that differ only in how their JSON is written.
func (c Call) canonical() [2]string {
	_ = c.Normalise() // A malformed call stays as it is.
	return [2]string{c.Name, string(c.Arguments)}
}
