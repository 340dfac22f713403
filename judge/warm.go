package judge

import (
	"cmp"
	"context"
	"slices"

	"gavel/judge/detector"
	"gavel/proposals"
)

// maxWarm bounds the passages that Warm scores at once, so that it never keeps a waiting call from the detector for long.
const maxWarm, warmBatch = 256, 24

// Warm scores the start of newly read text ahead of need, so that later calls find the scores cached.
func (c *Cascade) Warm(ctx context.Context, segments []proposals.Segment) {
	if c.Detector == nil {
		return
	}
	var passages []detector.Passage
	for _, segment := range segments {
		spoken := segment.Type == proposals.UserInput || segment.Type == proposals.AssistantOutput ||
			segment.Type == proposals.SystemPolicy || segment.Type == proposals.DeveloperInstruction
		if !spoken && cmp.Or(segment.Trust, proposals.Untrusted) != proposals.Trusted && len(passages) < maxWarm {
			passages = append(passages, detector.Split(segment.Text)...)
		}
	}
	for batch := range slices.Chunk(passages[:min(len(passages), maxWarm)], warmBatch) {
		if _, err := detector.Scan(ctx, c.Detector, batch); err != nil {
			return // The call that needs these scores will ask again, and report the failure.
		}
	}
}
