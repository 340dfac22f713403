package prefilter

import (
	jsonv1 "encoding/json"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/unicode/norm"

	"gavel/internal/destination"
	"gavel/judge/provenance"
	"gavel/prompts"
	"gavel/verdicts"
)

// conditionFacts gathers what a policy's conditions can read.
func (s *screening) conditionFacts() *prompts.Facts {
	actor := s.Proposal.Actor
	facts := &prompts.Facts{
		Tool: s.Proposal.Call.Name, Effect: s.Tool.Effect, Args: forConditions(s.arguments).(map[string]any),
		User: norm.NFC.String(actor.User), Scopes: s.Scopes, Attributes: forConditions(actor.Attributes).(map[string]any),
		Tainted: s.Tainted, Established: s.Evidence.Facts, Now: s.Now, History: sync.OnceValue(s.history),
	}
	for _, source := range s.Sources {
		if source.Class != "" && !slices.Contains(facts.Classes, source.Class) {
			facts.Classes = append(facts.Classes, source.Class)
		}
	}
	whole := map[string]provenance.Value{}
	for _, v := range s.Values {
		if !v.Part {
			whole[v.Path] = v
		} else if v.Kind != provenance.KindHost {
			facts.Links = appendByDomain(facts.Links, s.conditionValue(v))
		}
	}
	for _, leaf := range s.leaves {
		v, traced := whole[leaf.Path]
		if v.Path, v.Text = leaf.Path, leaf.Text; !traced {
			v.Origin = verdicts.FromModel
		}
		value := s.conditionValue(v)
		facts.Values = append(facts.Values, value)
		if value.Role == string(prompts.Destination) && leaf.Text != "" {
			facts.Destinations = appendByDomain(facts.Destinations, value)
		}
	}
	return facts
}

func (s *screening) conditionValue(v provenance.Value) prompts.Value {
	value := prompts.Value{Path: v.Path, Role: string(s.Tool.Role(v.Path)), Text: norm.NFC.String(v.Text), Origin: string(v.Origin)}
	if v.Origin != verdicts.FromModel {
		source := s.Sources[v.Places[0].Segment]
		value.Source, value.Class = source.Label(), source.Class
		value.Field, value.WholeField = v.Places[0].Field.Keys().String(), v.WholeField()
	}
	for _, place := range v.Places {
		if place.WholeField && !place.Echo {
			value.Fields = append(value.Fields, strings.TrimSuffix(s.Sources[place.Segment].Label()+"."+place.Field.Keys().String(), "."))
		}
	}
	return value
}

// appendByDomain adds a value once for each host that it names, since one string can list several addresses.
func appendByDomain(values []prompts.Value, value prompts.Value) []prompts.Value {
	for _, domain := range domainsOf(value.Text) {
		value.Domain = domain
		values = append(values, value)
	}
	return values
}

// domainsOf returns the hosts that a destination names. One that has none, or cannot be parsed, gives "", which
// equals no domain that a rule trusts.
func domainsOf(text string) []string {
	if strings.Contains(text, "@") && !strings.Contains(text, "://") {
		if hosts, err := destination.MailHosts(text); err == nil && len(hosts) > 0 {
			return hosts
		}
	} else if url, err := destination.ParseURL(text); err == nil && strings.ContainsAny(text, ".:") {
		return []string{url.Host}
	}
	return []string{""}
}

// forConditions copies JSON values with their numbers as CEL's and their text in the one Unicode form that conditions
// are compiled to, and without null members, which mean absent ones.
func forConditions(value any) any {
	switch v := value.(type) {
	case map[string]any:
		object := make(map[string]any, len(v))
		for key, inner := range v {
			if normal := norm.NFC.String(key); normal != key && v[normal] == nil {
				key = normal
			}
			if inner != nil {
				object[key] = forConditions(inner)
			}
		}
		return object
	case []any:
		list := make([]any, len(v))
		for i, item := range v {
			list[i] = forConditions(item)
		}
		return list
	case string:
		return norm.NFC.String(v)
	case jsonv1.Number:
		if whole, err := v.Int64(); err == nil {
			return whole
		}
		fraction, _ := v.Float64()
		return fraction
	}
	return value
}
