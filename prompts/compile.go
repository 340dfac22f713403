package prompts

import (
	"cmp"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"
)

// Defaults for the judge's settings.
const (
	defaultSpotlight      = "delimit"
	defaultMaxInputTokens = 180_000
)

// minSecret is the length of the shortest secret. A shorter one would turn up in honest calls.
const minSecret = 8

// policySource is policy.yaml. policy.schema.json documents its keys.
type policySource struct {
	Name          string                  `json:"name"`
	Effects       map[Effect]actionSource `json:"effects"`
	UnknownTools  actionSource            `json:"unknown_tools"`
	AllowUserURLs bool                    `json:"allow_user_urls"`
	Tools         map[string]toolSource   `json:"tools"`
	Allow         AllowLists              `json:"allow"`
	Commands      []ShellCommand          `json:"commands"`
	Secrets       []string                `json:"secrets"`
	Canaries      []string                `json:"canaries"`
	Limits        []limitSource           `json:"limits"`
	Rules         []ruleSource            `json:"rules"`
	Exceptions    []exceptionSource       `json:"exceptions"`
	AutoApprove   []autoApprovalSource    `json:"auto_approve"`
	Judge         struct {
		Model          string `json:"model"`
		Spotlight      string `json:"spotlight"`
		MaxInputTokens int    `json:"max_input_tokens"`
		Files          string `json:"files"`
	} `json:"judge"`
	Detector struct {
		BlockThreshold float32 `json:"block_threshold"`
	} `json:"detector"`
}

// compiler builds one policy and gathers all its problems.
type compiler struct {
	Problems
	policy *Policy
	source policySource
	yaml   *document
	// now and facts are set under Lint alone: whether a stored version compiles must not depend on the day.
	now   time.Time
	facts []string
}

// Compile builds a policy from its files. Faults in them come all at once, as Problems. It reads the environment
// variables that the policy names as secrets.
func Compile(files map[string][]byte) (*Policy, error) {
	var c compiler
	if err := c.compile(files); err != nil {
		return nil, err
	}
	if faults := slices.DeleteFunc(c.sorted(), func(p Problem) bool { return p.Warning }); len(faults) > 0 {
		return nil, faults
	}
	return c.policy, nil
}

// Lint returns every problem of a policy, with the warnings that Compile lets pass. The keys of facts are those that
// the prefilter can establish. The error is for files that cannot be examined at all.
func Lint(files map[string][]byte, now time.Time, facts map[string]string) (Problems, error) {
	c := compiler{now: now, facts: slices.Sorted(maps.Keys(facts))}
	err := c.compile(files)
	return c.sorted(), err
}

func (c *compiler) compile(files map[string][]byte) error {
	files, err := normalise(files)
	if err != nil {
		return err
	}
	c.policy = &Policy{Files: files, Version: version(files), Prompt: strings.TrimSpace(string(files[PromptFile]))}
	for name, data := range files {
		if !utf8.Valid(data) {
			c.errorf(start(name), "not valid text: save the file as UTF-8")
			return nil
		}
	}
	c.tests()
	if _, ok := files[PolicyFile]; !ok {
		c.errorf(start(PolicyFile), `the file is missing: "gavel policy init" drafts one`)
		return nil
	}
	if c.yaml = parseYAML(PolicyFile, files[PolicyFile], &c.Problems); c.yaml == nil {
		return nil
	}
	c.yaml.decode(policyFormat(), &c.source)
	c.settings()
	c.secrets()
	c.tools()
	c.limits()
	c.rules()
	c.exceptions()
	c.autoApprovals()
	return nil
}

func (c *compiler) settings() {
	p, source := c.policy, c.source
	p.vocabulary = sync.OnceValue(p.buildVocabulary)
	p.Name, p.Commands = source.Name, source.Commands
	p.AllowUserURLs = source.AllowUserURLs
	p.Detector = DetectorSettings(source.Detector)
	p.Judge = JudgeSettings{
		Model:          source.Judge.Model,
		Spotlight:      cmp.Or(source.Judge.Spotlight, defaultSpotlight),
		MaxInputTokens: cmp.Or(source.Judge.MaxInputTokens, defaultMaxInputTokens),
		IgnoreFiles:    source.Judge.Files == "ignore",
	}
}

func (c *compiler) secrets() {
	c.policy.Secrets = c.source.Canaries
	for _, variable := range c.source.Secrets {
		if secret := strings.TrimSpace(os.Getenv(variable)); len(secret) >= minSecret {
			c.policy.Secrets = append(c.policy.Secrets, secret)
		} else {
			c.policy.MissingSecrets = append(c.policy.MissingSecrets, variable)
		}
	}
}
