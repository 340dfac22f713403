package prefilter

import (
	"cmp"

	"gavel/judge/provenance"
	"gavel/prompts"
	"gavel/proposals"
)

// Sources settles who wrote each segment, and reports whether the context is tainted.
func Sources(policy *prompts.Policy, context proposals.Context) ([]provenance.Source, bool) {
	sources := make([]provenance.Source, len(context.Segments))
	tainted, asked, subAgent := context.Incomplete, false, false
	for i := range context.Segments {
		segment := &context.Segments[i]
		source := provenance.Source{Segment: segment, Class: segment.DataClass}
		switch segment.Type {
		case proposals.SystemPolicy, proposals.DeveloperInstruction:
			source.Author = unlessUntrusted(provenance.Operator, segment)
		case proposals.UserInput:
			if !subAgent { // A later prompt in a sub-agent's task is its parent's too.
				source.Author = unlessUntrusted(provenance.User, segment)
			}
		case proposals.AssistantOutput:
			source.Author = unlessUntrusted(provenance.Agent, segment)
		case proposals.RetrievedContext, proposals.ToolDescription:
			if segment.Trust == proposals.Trusted {
				source.Author = provenance.Organisation
			}
		case proposals.ToolOutput:
			// A label on tool output can lower the policy's trust, never raise it.
			tool, _ := policy.Tool(toolOf(segment))
			source.Class = cmp.Or(source.Class, tool.OutputClass)
			if cmp.Or(segment.Trust, proposals.Trusted) != proposals.Trusted {
				break
			}
			if source.TrustedFields = tool.TrustedFields; tool.OutputTrust == proposals.Trusted {
				source.Author = provenance.Organisation
			}
		}
		sources[i] = source
		tainted = tainted || source.Author == provenance.Outsider || segment.Trust == proposals.SemiTrusted || segment.Opaque
		asked, subAgent = asked || source.Author == provenance.User, subAgent || segment.IsParentsPrompt()
	}
	// With no user turn in it, the history cannot be whole.
	return sources, tainted || !asked
}

// offersUnreviewed reports whether the agent read a tool's definition that the policy's owner has not.
func offersUnreviewed(policy *prompts.Policy, digests map[string]string) bool {
	for name, digest := range digests {
		if tool, listed := policy.Tool(name); !listed || tool.Pin != "" && tool.Pin != digest {
			return true
		}
	}
	return false
}

func unlessUntrusted(author provenance.Author, segment *proposals.Segment) provenance.Author {
	if segment.Trust == proposals.Untrusted {
		return provenance.Outsider
	}
	return author
}

func toolOf(segment *proposals.Segment) string {
	if segment.Call != nil {
		return segment.Call.Name
	}
	return segment.Source
}
