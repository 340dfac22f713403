package prompts

import (
	"slices"
	"strings"

	"gavel/prompts/internal/schemas"
)

// AutoApproval spares the judge the calls of one tool whose every value has an origin that it lists, or whose digest it lists.
// It replaces only the tool's own action Judge, and so lifts nothing that a rule, a limit or a fact has asked for.
type AutoApproval struct {
	Name string
	Tool string
	// An entry has either From or Digests.
	From    From
	Digests []string
	// When is nil, or a further condition.
	When *Condition
}

// From lists the origins that each argument may have, by its path without indices.
type From map[string][]string

// The origins that are not fields. A field is named after its tool, as in "get_order.customer.email".
const (
	FromUser    = "user"
	FromTrusted = "trusted"
	// FromAgent is the agent's own wording. It is never the origin of a target, an amount, a link or an address.
	FromAgent = "agent"
)

// Literal is the origin that admits one value, whoever gave it, as "=false" does.
func Literal(text string) string { return "=" + text }

// CutLiteral returns the value that an origin admits, if it is a Literal.
func CutLiteral(origin string) (text string, ok bool) { return strings.CutPrefix(origin, "=") }

// ValueOrigins is every origin that can be claimed for one value of a call, with the one to prefer in a rule first.
type ValueOrigins struct {
	Path    string
	Origins []string
}

// Admits reports whether the entry covers a call. traced says that values is all there is to know of the call's origins.
func (a AutoApproval) Admits(digest string, values []ValueOrigins, traced bool) bool {
	return slices.Contains(a.Digests, digest) || a.From != nil && traced && a.From.Admits(values)
}

// Admits reports whether each value has one of the origins listed for its argument.
func (f From) Admits(values []ValueOrigins) bool {
	return !slices.ContainsFunc(values, func(v ValueOrigins) bool {
		return !slices.ContainsFunc(v.Origins, func(origin string) bool { return slices.Contains(f[v.Path], origin) })
	})
}

// IsMaterial reports whether the role says what a call does, to what or to whom, rather than how it is worded.
func (r Role) IsMaterial() bool { return r.IsTarget() || r == Amount }

// CanAutoApprove reports whether an AutoApproval can ever decide a call of the tool.
func (t *Tool) CanAutoApprove() bool { return !t.Inspect && (t.Clean == Judge || t.Tainted == Judge) }

// Declares reports whether a call of the tool can hold a value at a path without indices.
func (t *Tool) Declares(path string) bool { return path != "" && t.declares()(path) }

// Choices lists the paths of the arguments that are true or false, or one of an enumeration.
func (t *Tool) Choices() (paths []string) {
	if t.Schema == nil {
		return nil
	}
	for _, arg := range schemas.Arguments(t.Schema) {
		if len(schemas.Choices(arg.Schemas)) > 0 || slices.Contains(schemas.Types(arg.Schemas), "boolean") {
			paths = append(paths, arg.Path)
		}
	}
	return paths
}

type autoApprovalSource struct {
	Name    string   `json:"name"`
	Tool    string   `json:"tool"`
	From    From     `json:"from"`
	Digests []string `json:"digests"`
	When    string   `json:"when"`
}

const autoApproveKey = "auto_approve"

func (c *compiler) autoApprovals() {
	for i, source := range c.source.AutoApprove {
		if slices.ContainsFunc(c.policy.AutoApprovals, func(a AutoApproval) bool { return a.Name == source.Name }) || c.named(source.Name) {
			c.errorf(c.yaml.at(autoApproveKey, i, "name"), "another rule or limit is named %q", source.Name)
		}
		tool, declared := c.policy.Tools[source.Tool]
		if !declared {
			c.errorf(c.yaml.at(autoApproveKey, i, "tool"), "the policy has no tool %q", source.Tool)
			continue
		}
		if !tool.CanAutoApprove() {
			c.warnf(c.yaml.at(autoApproveKey, i), "dead rule: auto_approve decides only for a tool whose action is judge, and that has no inspect")
		}
		if (source.From == nil) == (source.Digests == nil) {
			c.errorf(c.yaml.at(autoApproveKey, i), "give either from or digests")
		}
		for path, origins := range source.From {
			c.checkOrigins(tool, path, origins, c.yaml.at(autoApproveKey, i, "from", path))
		}
		when := c.condition(source.When, map[string]*Tool{source.Tool: tool}, autoApproveKey, i)
		c.policy.AutoApprovals = append(c.policy.AutoApprovals, AutoApproval{source.Name, source.Tool, source.From, source.Digests, when})
	}
}

func (c *compiler) checkOrigins(tool *Tool, path string, origins []string, at Position) {
	if !tool.Declares(path) {
		c.errorf(at, "the tool has no argument %q", path)
	}
	for _, origin := range origins {
		if origin == FromAgent && tool.Role(path).IsMaterial() {
			c.errorf(at, "%s has the role %s, so it cannot be left to the agent", path, tool.Role(path))
		} else if _, _, isField := c.policy.SplitField(origin); !isField && NamesField(origin) {
			c.errorf(at, "%q is no origin: want user, trusted, agent, =VALUE, or a tool's name and then a field of its result, such as get_order.id", origin)
		}
	}
}

// NamesField reports whether an origin can only be a field: it names no author, and is no Literal.
func NamesField(origin string) bool {
	_, isLiteral := CutLiteral(origin)
	return !isLiteral && origin != FromUser && origin != FromTrusted && origin != FromAgent
}

// SplitField splits an origin into a declared tool and the keys that lead to a field of its result.
func (p *Policy) SplitField(origin string) (tool string, keys []string, ok bool) {
	parts := strings.Split(origin, ".")
	for n := len(parts); n > 0 && NamesField(origin); n-- { // A tool's name may hold dots too.
		if tool = strings.Join(parts[:n], "."); p.Tools[tool] != nil {
			return tool, parts[n:], true
		}
	}
	return "", nil, false
}
