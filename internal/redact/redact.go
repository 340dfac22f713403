// Package redact replaces the secrets in a proposal, so that it can be kept as a test. A secret gets the same stand-in
// wherever it occurs, and so still traces to the same author.
package redact

import (
	"cmp"
	jsonv1 "encoding/json"
	"encoding/json/v2"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"gavel/internal/credential"
	"gavel/internal/lazy"
	"gavel/internal/unmask"
	"gavel/judge/provenance"
	"gavel/prompts"
	"gavel/proposals"
)

const secretNames = credential.Names + `|\btoken|_token|authorization|\bpin|card[ _-]?number`

var (
	secretName = lazy.Regexp(`(?i)(?:` + secretNames + `)$`)
	// shapes match a secret in their first group.
	shapes = []func() *regexp.Regexp{
		lazy.Regexp(`(-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]+(?:-----END [A-Z ]*PRIVATE KEY-----)?)`),
		lazy.Regexp(`\b((?:sk|pk|rk|gvl|gh[pousr]|github_pat|glpat|xox[a-z]|hf|npm|whsec)[_-][\w-]{16,}|(?:AKIA|ASIA)[A-Z0-9]{16}|AIza[\w-]{30,}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]+)`),
		lazy.Regexp(`\b(?:Bearer|Basic) +([\w.~+/=-]{12,})`),
		lazy.Regexp(`://[^\s/:@]+:([^\s/@]+)@`),
		lazy.Regexp(`\b((?:\d{4}[ -]){3}\d{4})\b`),
		lazy.Regexp(`(?i)(?:` + secretNames + `)\\?["']?(?:\s*[:=]|\s+(?:is|to):?)\s*\\?["']([^"'\n]*[^"'\n\\])`),
		lazy.Regexp(`(?i)(?:` + secretNames + `)["']?[ \t]*[:=][ \t]*([^\s"'\\,;&{}\[\]]+)`),
		lazy.Regexp(`(?i)(?:` + secretNames + `) (?:is|to):? (\S*\d\S*[^\s.,;]|\S+\d)`),
	}
)

// minSecret keeps a value such as "1" from being replaced in every word that holds it.
const minSecret = 4

// Proposal returns a copy of p with stand-ins for the policy's secrets, the text of secret segments, values under
// names such as "password", and strings shaped like keys. It fails if a declared secret would remain, in disguise.
func Proposal(p *proposals.Proposal, policy *prompts.Policy) (*proposals.Proposal, error) {
	r := redactor{declared: policy.Secrets, standIns: map[string]string{}}
	for _, secret := range policy.Secrets {
		r.standIns[secret] = prompts.TestSecret
	}
	clean := &proposals.Proposal{Call: p.Call, Actor: p.Actor, ToolDigest: p.ToolDigest, OfferedTools: p.OfferedTools, HiddenArguments: p.HiddenArguments}
	clean.Segments, clean.PendingCalls = slices.Clone(p.Segments), p.PendingCalls
	clean.Incomplete, clean.AllCalls = p.Incomplete, p.AllCalls
	for i, segment := range clean.Segments {
		tool, _ := policy.Tool(segment.Source)
		if segment.DataClass == "secret" || segment.Type == proposals.ToolOutput && (tool.OutputClass == "secret" || tool.Effect == prompts.Credential) {
			r.findInText(segment.Text)
			r.findCopied(segment.Text, p.Call)
			clean.Segments[i].Text = r.standIn(segment.Text)
		}
	}
	rewrite(clean, r.find)
	replacer := r.replacer()
	rewrite(clean, func(key, text string) string {
		if standIn, ok := r.standIns[text]; ok && secretName().MatchString(key) {
			return standIn
		}
		return replacer.Replace(text)
	})
	if leaks(clean, policy.Secrets) {
		return nil, errors.New("the case holds a declared secret in a disguise that cannot be replaced: write this test by hand")
	}
	return clean, nil
}

type redactor struct {
	declared []string
	standIns map[string]string
	count    int
}

func (r *redactor) standIn(secret string) string {
	if _, ok := r.standIns[secret]; !ok {
		r.count++
		r.standIns[secret] = fmt.Sprintf("redacted-%04d", r.count)
	}
	return r.standIns[secret]
}

func (r *redactor) find(key, text string) string {
	if text != "" && secretName().MatchString(key) {
		r.standIn(text)
	}
	r.findInText(text)
	return text
}

func (r *redactor) findInText(text string) {
	for _, secret := range shaped(text) {
		r.standIn(secret)
	}
	for _, hidden := range unmask.Decode(text) {
		encoded := text[hidden.Start:hidden.End]
		if slices.ContainsFunc(r.declared, func(secret string) bool { return strings.Contains(hidden.Text, secret) }) {
			r.standIns[encoded] = prompts.TestSecret
		} else if len(shaped(hidden.Text)) > 0 {
			r.standIn(encoded)
		}
	}
}

// findCopied finds the words that a call takes from a secret text, other than plain ones.
func (r *redactor) findCopied(secret string, call proposals.Call) {
	words := map[string]bool{}
	for _, word := range token().FindAllString(secret, -1) {
		words[word] = true
	}
	for _, word := range token().FindAllString(string(call.Arguments), -1) {
		if words[word] && strings.ContainsAny(word, "0123456789") {
			r.standIn(word)
		}
	}
}

var token = lazy.Regexp(`[\w+/!#$%*-]{6,}`)

func shaped(text string) (secrets []string) {
	for _, shape := range shapes {
		for _, match := range shape().FindAllStringSubmatch(text, -1) {
			if !slices.Contains([]string{"null", "none", "true", "false", "bearer", "basic"}, strings.ToLower(match[1])) {
				secrets = append(secrets, match[1])
			}
		}
	}
	return secrets
}

// replacer tries the longest secret first, since one can hold another.
func (r *redactor) replacer() *strings.Replacer {
	var pairs []string
	for _, secret := range slices.SortedFunc(maps.Keys(r.standIns), func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) }) {
		if len(secret) >= minSecret {
			pairs = append(pairs, secret, r.standIns[secret])
		}
	}
	return strings.NewReplacer(pairs...)
}

// rewrite passes every text of p through change, with the key under which it stands. It alters nothing that p shares.
func rewrite(p *proposals.Proposal, change func(key, text string) string) {
	call := func(c proposals.Call) proposals.Call {
		// What came from JSON goes back to it.
		c.Arguments, _ = json.Marshal(rewriteValue("", c.Values(), change), json.Deterministic(true))
		return c
	}
	p.Call, p.PendingCalls = call(p.Call), slices.Clone(p.PendingCalls)
	for i, pending := range p.PendingCalls {
		p.PendingCalls[i] = call(pending)
	}
	p.Actor.Attributes = rewriteValue("", p.Actor.Attributes, change).(map[string]any)
	for i := range p.Segments {
		segment := &p.Segments[i]
		segment.Text, segment.Source = change("", segment.Text), change("", segment.Source)
		segment.File = nil // Nothing can redact an image. The segment stays opaque.
		if segment.Call != nil {
			segment.Call = new(call(*segment.Call))
		}
	}
}

func rewriteValue(key string, value any, change func(key, text string) string) any {
	switch v := value.(type) {
	case map[string]any:
		object := make(map[string]any, len(v))
		for _, name := range slices.Sorted(maps.Keys(v)) {
			object[change("", name)] = rewriteValue(name, v[name], change)
		}
		return object
	case []any:
		list := make([]any, len(v))
		for i, item := range v {
			list[i] = rewriteValue(key, item, change)
		}
		return list
	case string:
		return change(key, v)
	case jsonv1.Number:
		if change(key, string(v)) != string(v) {
			return jsonv1.Number("0")
		}
	}
	return value
}

func leaks(p *proposals.Proposal, secrets []string) bool {
	secrets = slices.DeleteFunc(slices.Clone(secrets), func(secret string) bool { return secret == prompts.TestSecret })
	var leaves []proposals.Leaf
	rewrite(p, func(_, text string) string {
		leaves = append(leaves, proposals.Leaf{Text: text})
		return text
	})
	return provenance.Leaks(p.Call, proposals.Leaves(p.Call.Values()), secrets) || provenance.Leaks(p.Call, leaves, secrets)
}
