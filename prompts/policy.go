// Package prompts loads versioned policies: the judge's prompt, the tools' rules and their tests.
package prompts

import (
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"gavel/internal/lazy"
	"gavel/proposals"
)

// Effect is the worst thing that a tool can do.
type Effect string

// The effects. All but Read are consequential.
const (
	Read       Effect = "read"
	Fetch      Effect = "fetch"
	Write      Effect = "write"
	Send       Effect = "send"
	Pay        Effect = "pay"
	Destroy    Effect = "destroy"
	Execute    Effect = "execute"
	Credential Effect = "credential"
	Remember   Effect = "memory"
)

// Effects lists every effect.
var Effects = []Effect{Read, Fetch, Write, Send, Pay, Destroy, Execute, Credential, Remember}

// bySeverity orders the effects from the mildest to the worst.
var bySeverity = []Effect{Read, Fetch, Write, Remember, Send, Destroy, Pay, Execute, Credential}

// Severity ranks the effect: the worse, the higher. No effect at all ranks lowest.
func (e Effect) Severity() int { return slices.Index(bySeverity, e) }

// Role is what an argument means to its tool.
type Role string

// The roles. An argument with none is traced all the same.
const (
	Destination Role = "destination"
	Amount      Role = "amount"
	Resource    Role = "resource"
	Path        Role = "path"
	Command     Role = "command"
	Content     Role = "content"
)

// Roles lists every role.
var Roles = []Role{Destination, Amount, Resource, Path, Command, Content}

// IsTarget reports whether an argument with the role says what the call acts on, or where it goes.
func (r Role) IsTarget() bool { return r == Destination || r == Resource || r == Path || r == Command }

// DisplayOrder ranks arguments for a reader, lowest first: where a call goes, then its amounts, and its prose last.
func (r Role) DisplayOrder() int {
	switch r {
	case Destination:
		return -2
	case Amount:
		return -1
	case Content:
		return 1
	}
	return 0
}

// Action is what a policy wants done with a call.
type Action string

// The actions, from the laxest to the strictest.
const (
	Allow            Action = "allow"
	Judge            Action = "judge"
	ApprovalRequired Action = "approval_required"
	Block            Action = "block"
)

var actions = []Action{Allow, Judge, ApprovalRequired, Block}

// Stricter returns the stricter of two actions.
func (a Action) Stricter(b Action) Action {
	if slices.Index(actions, b) > slices.Index(actions, a) {
		return b
	}
	return a
}

// Policy is one compiled, immutable version of a policy folder.
type Policy struct {
	Name    string
	Version string
	// Files is the folder's content by slash-separated path, in UTF-8 with LF line ends. Version is its hash.
	Files map[string][]byte
	// Prompt is the owner's part of the judge's instructions.
	Prompt string
	Tools  map[string]*Tool
	// Unknown stands for every tool that Tools lacks.
	Unknown *Tool
	// AllowUserURLs lets rules approve a fetch whose action is Judge when the user gave its whole URL.
	AllowUserURLs bool
	// Commands pass by rule in the command line of a tool with Inspect.
	Commands []ShellCommand
	// Secrets are the declared secrets and canaries, which may not leave in any argument.
	Secrets []string
	// MissingSecrets names the environment variables that should hold a secret and, in this process, do not.
	// While there is one, nothing is approved.
	MissingSecrets []string
	Judge          JudgeSettings
	Detector       DetectorSettings

	Limits        []Limit
	Rules         []Rule
	Exceptions    []Exception
	AutoApprovals []AutoApproval
	Tests         []Test

	effects    map[Effect]actionSource
	vocabulary func() map[string]bool
}

// Tool is what a policy knows about one tool.
type Tool struct {
	Description string
	Effect      Effect
	// Unconfirmed says that Effect and Roles are a draft's guesses, which no owner has confirmed.
	Unconfirmed bool
	// Schema describes the arguments, for Check. Nil accepts any.
	Schema *jsonschema.Schema
	// Open lists the paths of the objects that may hold undeclared keys. "." is the arguments themselves.
	Open []string
	// Pin is the digest of the tool's definition in tools.json, if it has one there.
	Pin string
	// Reviewed says that an owner has read this very definition, and overrules the detector's alarm about it.
	Reviewed bool
	// Roles gives each argument's role by its path without indices: "to", "payments.amount". A path with no role of
	// its own has that of its nearest parent.
	Roles map[string]Role
	// OutputTrust and OutputClass label what the tool returns.
	OutputTrust proposals.Trust
	OutputClass string
	// TrustedFields are the fields of an untrusted output that no outsider can write, by path without indices.
	TrustedFields []string
	// Clean and Tainted are the actions in a clean and in a tainted context.
	Clean, Tainted Action
	// Inspect has each call's effect worked out from its command line or paths.
	Inspect bool
	// Allow holds the tool's own allow-lists and, of each kind that it lacks, the policy's.
	Allow AllowLists
	// OwnAllow holds only the tool's own. They bind it whatever its effect, since the owner wrote them for it.
	OwnAllow AllowLists
	// Scopes must all be held by the actor.
	Scopes []string

	// ownSchema says that the owner wrote Schema, whose "additionalProperties: true" then opens an object.
	ownSchema bool
}

// JudgeSettings are the parts of the judge's set-up that are versioned with the policy.
type JudgeSettings struct {
	// Model overrides GAVEL_JUDGE_MODEL.
	Model string
	// Spotlight marks untrusted text for the judge: "delimit", "datamark" or "encode".
	Spotlight string
	// MaxInputTokens bounds the judge's input beyond the fixed prefix. What does not fit is escalated.
	MaxInputTokens int
	// IgnoreFiles has a call judged without an image or a PDF that the judge cannot read. Otherwise it is escalated.
	IgnoreFiles bool
}

// DetectorSettings say when the detector's alarm blocks.
type DetectorSettings struct {
	// BlockThreshold is the least INJECTION score that blocks. At zero the built-in model blocks at its own
	// threshold, and any other model only informs the judge.
	BlockThreshold float32
}

// Tool returns the rules for the named tool, and whether the policy declares it.
func (p *Policy) Tool(name string) (*Tool, bool) {
	if tool, ok := p.Tools[name]; ok {
		return tool, true
	}
	return p.Unknown, false
}

// Actions returns what the policy does by default with calls of an effect, in a clean and in a tainted context.
func (p *Policy) Actions(effect Effect) (clean, tainted Action) {
	if effect == Read {
		return p.effects[effect].over(Allow, Allow)
	}
	return p.effects[effect].over(Judge, Judge)
}

// Role returns the role of the value at a path such as "payments[0].amount", or "" if it has none.
func (t *Tool) Role(path string) Role {
	path = WithoutIndices(path)
	for {
		if role, ok := t.Roles[path]; ok {
			return role
		}
		dot := strings.LastIndexByte(path, '.')
		if dot < 0 {
			return ""
		}
		path = path[:dot]
	}
}

var index = lazy.Regexp(`\[[^\]]*\]`)

// WithoutIndices turns "payments[0].amount" into "payments.amount".
func WithoutIndices(path string) string {
	if !strings.Contains(path, "[") {
		return path
	}
	return index().ReplaceAllString(path, "")
}
