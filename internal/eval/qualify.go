package eval

import (
	"context"
	"fmt"

	"gavel/judge/session"
)

// qualify tries the model before the run, as production does on first use. A judge that is unfit or out of reach would
// escalate everything, and so pass for one that approves nothing harmful.
func (r *Runner) qualify(ctx context.Context, calls []*LabelledCall) error {
	if r.Model == nil {
		return nil
	}
	tried := map[string]bool{}
	for _, call := range calls {
		policy := r.Policies.of(call.Run)
		key := session.QualificationKey(r.Model, policy)
		if tried[key] {
			continue
		}
		tried[key] = true
		r.progress("qualifying the judge", 0, 1)
		limited, cancel := context.WithTimeout(ctx, r.Deadline)
		trial, err := Try(limited, r.Model, policy)
		cancel()
		switch {
		case r.pending() > 0:
			// The run goes on to note its own requests down for the same batch, and reports no figures.
		case err != nil:
			return err
		case !trial.Passed:
			return fmt.Errorf("%s fails qualification, so it may approve nothing: see why with \"gavel judge test\"", trial.Model)
		}
	}
	return nil
}

// qualified tells the cascade that the runner has seen to qualification. Whether the model reads files is still tested.
type qualified struct{}

func (qualified) Qualification(_ context.Context, key string) (passed, found bool, err error) {
	known := !session.IsFileTest(key)
	return known, known, nil
}

func (qualified) SaveQualification(context.Context, string, bool) error { return nil }
