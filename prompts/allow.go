package prompts

import (
	"maps"
	"slices"

	"golang.org/x/text/unicode/norm"

	"gavel/internal/destination"
	"gavel/prompts/internal/schemas"
)

// AllowLists name the only destinations that calls may have. An empty list restricts nothing, and nor does Any.
type AllowLists struct {
	// Domains covers hosts and e-mail addresses, subdomains included.
	Domains []string `json:"domains"`
	// Links covers the hosts of URLs inside free text. Without it, Domains covers those that can carry data out.
	Links    []string `json:"links"`
	Accounts []string `json:"accounts"`
	// Paths are folders, with all that they hold.
	Paths []string `json:"paths"`
}

// Any in a tool's list lifts the policy's list for that tool.
const Any = "*"

// over returns the lists in force: each of its own, or else the outer one.
func (a AllowLists) over(outer AllowLists) AllowLists {
	choose := func(own, outer []string) []string {
		switch {
		case own == nil:
			return outer
		case slices.Contains(own, Any):
			return nil
		}
		list := make([]string, len(own))
		for i, item := range own {
			list[i] = norm.NFC.String(item)
		}
		return list
	}
	lists := AllowLists{choose(a.Domains, outer.Domains), choose(a.Links, outer.Links), choose(a.Accounts, outer.Accounts), choose(a.Paths, outer.Paths)}
	if slices.Contains(a.Links, Any) {
		lists.Links = []string{Any} // With no list, Domains would stand in.
	}
	return lists
}

// ListsHost reports whether Domains names the host, as destination.Host writes it.
func (a AllowLists) ListsHost(host string) bool {
	return slices.ContainsFunc(a.Domains, func(domain string) bool { return destination.InDomain(host, domain) })
}

// ListsAccount reports whether Accounts names the account.
func (a AllowLists) ListsAccount(account string) bool {
	account = destination.Account(norm.NFC.String(account))
	return slices.ContainsFunc(a.Accounts, func(allowed string) bool { return destination.Account(allowed) == account })
}

// PermitsHost reports whether a call may reach the host.
func (a AllowLists) PermitsHost(host string) bool { return len(a.Domains) == 0 || a.ListsHost(host) }

// PermitsAccount reports whether a call may reach the account.
func (a AllowLists) PermitsAccount(account string) bool {
	return len(a.Accounts) == 0 || a.ListsAccount(account)
}

// PermitsLink reports whether free text may hold a link to the host.
func (a AllowLists) PermitsLink(host string) bool {
	return len(a.Links) == 0 || slices.ContainsFunc(a.Links, func(domain string) bool { return domain == Any || destination.InDomain(host, domain) })
}

// PermitsPath reports whether a call may use the path.
func (a AllowLists) PermitsPath(path string) bool {
	return len(a.Paths) == 0 || slices.ContainsFunc(a.Paths, func(folder string) bool { return destination.InFolder(norm.NFC.String(path), folder) })
}

// Need is a kind of value that an allow-list must see in every call of a tool.
type Need struct {
	List string
	Role Role
}

// Needs says what the tool's allow-lists must see. A call that lacks it cannot pass them.
func (t *Tool) Needs(name string) (needs []Need) {
	if t.Inspect {
		return nil
	}
	if len(t.OwnAllow.Domains) > 0 || len(t.Allow.Domains) > 0 && (t.Effect == Send || t.Effect == Fetch) {
		needs = append(needs, Need{"domains", Destination})
	}
	if len(t.OwnAllow.Accounts) > 0 || len(t.Allow.Accounts) > 0 && t.Effect == Pay {
		needs = append(needs, Need{"accounts", Destination})
	}
	if len(t.OwnAllow.Paths) > 0 || len(t.Allow.Paths) > 0 && (t.HasRole(Path) || slices.ContainsFunc(nameWords(name), destination.NamesPath)) {
		needs = append(needs, Need{"paths", Path})
	}
	return needs
}

// Meets reports whether the argument at a path is what is needed.
func (t *Tool) Meets(need Need, path string) bool {
	role := t.Role(path)
	return role == need.Role || need.Role == Path && role != Content && destination.NamesPath(path)
}

// HasRole reports whether any argument has the role.
func (t *Tool) HasRole(role Role) bool {
	return slices.Contains(slices.Collect(maps.Values(t.Roles)), role)
}

// checkNeeds names a tool that an allow-list cannot check.
func (c *compiler) checkNeeds(name string, tool *Tool) {
	for _, need := range tool.Needs(name) {
		meets := func(arg schemas.Argument) bool { return tool.Meets(need, arg.Path) }
		if tool.Clean != Block && !tool.HasRole(need.Role) && !slices.ContainsFunc(schemas.Arguments(tool.Schema), meets) {
			c.warnf(c.yaml.at("tools", name), `allow.%[1]s cannot check %[2]s, so each call needs a person: give an argument the role %[3]s, `+
				`or give the tool allow: {%[1]s: ["*"]}`, need.List, name, need.Role)
		}
	}
}
