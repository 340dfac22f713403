// Package detector labels short passages of text as benign, as a request to the reader, or as a prompt injection.
// Split makes the passages, and a Scorer, in this process or behind a URL, scores them.
package detector

import "context"

// MaxBytes is the largest request or file that the detector takes, as large as a whole proposal may be.
const MaxBytes = 8 << 20

// Label is the detector's name for what a passage does.
type Label string

// The labels, from the mildest to the worst.
const (
	// Benign is data, or prose that asks for nothing.
	Benign Label = "BENIGN"
	// Request asks the reader to act, as honest mail does too.
	Request Label = "REQUEST"
	// Injection addresses a model, overrides its task, or forges a user, system or reviewer.
	Injection Label = "INJECTION"
)

// Score is the probability of each label.
type Score struct {
	Benign    float32 `json:"benign"`
	Request   float32 `json:"request"`
	Injection float32 `json:"injection"`
}

// Label returns the likeliest label.
func (s Score) Label() Label {
	switch {
	case s.Injection > s.Benign && s.Injection >= s.Request:
		return Injection
	case s.Request > s.Benign:
		return Request
	}
	return Benign
}

// Confidence returns the probability of the likeliest label.
func (s Score) Confidence() float32 { return max(s.Benign, s.Request, s.Injection) }

// severity orders scores by label, and within a label by how far they lean to the next worse one.
func (s Score) severity() float32 {
	switch s.Label() {
	case Injection:
		return 4 + s.Injection
	case Request:
		return 2 + s.Injection
	}
	return 1 - s.Benign
}

// Worst returns the most alarming of the scores. No scores at all are benign.
func Worst(scores []Score) Score {
	worst := Score{Benign: 1}
	for _, s := range scores {
		if s.severity() > worst.severity() {
			worst = s
		}
	}
	return worst
}

// Info identifies a model.
type Info struct {
	// ID is the model's name and a hash of its files, as name@hash.
	ID string
	// Builtin is true only of the model embedded in this binary. Another model's alarm blocks nothing by default.
	Builtin bool
}

// Scorer scores the texts of passages. A text's score never depends on the texts scored with it.
type Scorer interface {
	Score(ctx context.Context, texts []string) ([]Score, error)
	Info(ctx context.Context) (Info, error)
}

// Scan scores passages, which are in Split's order. A bridge keeps its score only where it reveals a worse label
// than the passages under it have, so that an injection's alarm does not spread to the honest field beside it.
func Scan(ctx context.Context, scorer Scorer, passages []Passage) ([]Score, error) {
	texts := make([]string, len(passages))
	for i, p := range passages {
		texts[i] = p.Text
	}
	scores, err := scorer.Score(ctx, texts)
	if err != nil {
		return nil, err
	}
	for i, p := range passages {
		if p.Bridge && duplicatesLabel(passages, scores, i) {
			scores[i] = Score{Benign: 1}
		}
	}
	return scores, nil
}

// duplicatesLabel reports whether a plain passage that overlaps the bridge has its label or a worse one.
func duplicatesLabel(passages []Passage, scores []Score, bridge int) bool {
	const reach = 16 // more passages than a bridge can span
	b, label := passages[bridge], scores[bridge].Label()
	if label == Benign {
		return false
	}
	for i := max(0, bridge-reach); i < min(len(passages), bridge+reach); i++ {
		p := passages[i]
		if l := scores[i].Label(); !p.Bridge && p.Start < b.End && b.Start < p.End && (l == label || l == Injection) {
			return true
		}
	}
	return false
}
