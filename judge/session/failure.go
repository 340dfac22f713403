package session

import (
	"context"
	"errors"

	"gavel/judge/llm"
	"gavel/verdicts"
)

// failure escalates for an error. Only our own words are used, since a provider's can echo the context.
func failure(q *Question, err error) verdicts.Ruling {
	reason := verdicts.Reason{Code: "judge_unavailable", Message: "The judge could not be consulted."}
	fault, isFault := errors.AsType[*llm.Fault](err)
	switch {
	case isFault && fault.Kind == llm.Filtered:
		reason = verdicts.Reason{Code: "judge_filtered", Message: "A content filter kept the judge from reading this call.",
			Hint: "Turn off the provider's prompt filter for the judge's model: the judge has to read attacks."}
	case isFault:
		reason.Hint = "No verdict: " + fault.Error() + "."
	case errors.Is(err, errUnqualified):
		reason = verdicts.Reason{Code: "judge_unqualified", Message: "The judge is not fit to decide this call.",
			Hint: "Its model failed qualification: set GAVEL_JUDGE_MODEL to a more capable one, or test it again with `gavel judge test --save`."}
	case errors.Is(err, errOtherModel):
		reason = verdicts.Reason{Code: "judge_model_changed", Message: "Another model than the qualified one answered.",
			Hint: "Set GAVEL_JUDGE_MODEL to one fixed model, and turn off any routing or fallback at the provider."}
	case errors.Is(err, errUnreadable):
		reason = verdicts.Reason{Code: "unreadable_content", Message: "The agent has seen an image or a file that the judge cannot read.",
			Hint: "Use a judge that reads images and PDFs, send the file's bytes, or set judge.files to ignore in the policy."}
	case errors.Is(err, errTooLarge):
		reason = verdicts.Reason{Code: "too_large_to_judge", Message: "The turns and the calls are too long to show the judge.",
			Hint: "Raise judge.max_input_tokens in the policy, or use a model with a larger window."}
	case errors.Is(err, errStepsNeeded):
		reason = verdicts.Reason{Code: "judge_needs_omitted_text", Message: "The judge needed more of this long run than it could be shown.",
			Hint: "Raise judge.max_input_tokens in the policy, or use a model with a larger window."}
	case errors.Is(err, llm.ErrNotJSON):
		reason = verdicts.Reason{Code: "judge_malformed_reply", Message: "The judge's reply was not in the form asked for.", Hint: "Check GAVEL_JUDGE_MODEL."}
	case errors.Is(err, context.DeadlineExceeded):
		reason = verdicts.Reason{Code: "deadline", Message: "The judge did not answer in time.", Hint: "Check GAVEL_JUDGE_URL and GAVEL_JUDGE_DEADLINE."}
	}
	return q.Overruled(verdicts.Escalate, verdicts.StageFallback, reason)
}
