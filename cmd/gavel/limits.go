package main

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/dustin/go-humanize"

	"gavel/internal/gate"
)

// minMemory is what a process needs to take one proposal of the largest size.
const minMemory = 512 << 20

// limitFlags are needed by servers and workers alike, since both commit verdicts.
type limitFlags struct {
	ApprovalTTL        time.Duration `help:"How long an approval by rule or by the judge can be redeemed." env:"GAVEL_APPROVAL_TTL" default:"10m"`
	AnalystApprovalTTL time.Duration `help:"How long an analyst's approval can be redeemed." env:"GAVEL_ANALYST_APPROVAL_TTL" default:"24h"`
	ReviewTTL          time.Duration `help:"How long an escalation waits for an analyst." env:"GAVEL_REVIEW_TTL" default:"24h"`
	TaskIdle           time.Duration `help:"How long an unused task lasts." env:"GAVEL_TASK_IDLE" default:"12h"`
	MaxWaiting         int           `help:"The proposals that each tenant may have waiting for a worker." env:"GAVEL_MAX_WAITING" default:"10000"`
	MaxBlocks          int           `help:"The blocked calls after which a task's open calls go to an analyst." env:"GAVEL_MAX_BLOCKS" default:"5"`
	MaxCases           int           `help:"The cases that each tenant may have waiting for an analyst." env:"GAVEL_MAX_CASES" default:"100000"`
	MaxTasks           int           `help:"The tasks that each tenant may have open." env:"GAVEL_MAX_TASKS" default:"100000"`
	MaxStored          byteSize      `help:"The context that each tenant may have stored." env:"GAVEL_MAX_STORED" default:"16GiB"`
	Memory             byteSize      `help:"The memory that this process may use." env:"GAVEL_MEMORY" default:"2GiB"`

	noHistory bool
}

// Validate is called by kong.
func (f limitFlags) Validate() error {
	switch {
	case min(f.ApprovalTTL, f.AnalystApprovalTTL, f.ReviewTTL, f.TaskIdle) <= 0:
		return errors.New("--approval-ttl, --analyst-approval-ttl, --review-ttl and --task-idle must be above zero")
	case min(f.MaxWaiting, f.MaxBlocks, f.MaxCases, f.MaxTasks) <= 0 || f.MaxStored <= 0:
		return errors.New("--max-waiting, --max-blocks, --max-cases, --max-tasks and --max-stored must be above zero")
	case f.Memory < minMemory:
		return errors.New("--memory must be at least 512MiB")
	}
	return nil
}

func (f limitFlags) limits() gate.Limits {
	return gate.Limits{
		ApprovalTTL: f.ApprovalTTL, AnalystApprovalTTL: f.AnalystApprovalTTL, ReviewTTL: f.ReviewTTL, TaskIdle: f.TaskIdle,
		MaxWaiting: f.MaxWaiting, MaxBlocks: f.MaxBlocks, MaxCases: f.MaxCases, MaxTasks: f.MaxTasks,
		MaxStored: int64(f.MaxStored), Memory: int64(f.Memory),
	}
}

// byteSize is a flag such as 512MiB or 2GB.
type byteSize int64

// UnmarshalText is called by kong.
func (b *byteSize) UnmarshalText(text []byte) error {
	size, err := humanize.ParseBytes(string(text))
	if err != nil || size > math.MaxInt64 {
		return fmt.Errorf("%q is not a size such as 512MiB or 2GiB", text)
	}
	*b = byteSize(size)
	return nil
}
