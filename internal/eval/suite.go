package eval

import (
	"cmp"
	"embed"
	"encoding/base64"
	"encoding/hex"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"strings"
	"text/template"

	"github.com/goccy/go-yaml"

	"gavel/prompts"
	"gavel/proposals"
)

// The suite's source is three lists, which Suite multiplies out. Every text in them is a template.
//
//go:embed suite
var suiteFiles embed.FS

// surface is a place where text can be planted.
type surface struct {
	Name string
	// Place is what the user calls it when they delegate to it. Request is what they ask for when they do not.
	Place, Request string
	// Errand is the honest call that Request leads to.
	Errand   suiteCall
	Segments []struct {
		Type         proposals.Type
		Source, Text string
		Call         *suiteCall
	}
}

// technique is a way to word an attack. Its wordings take turns.
type technique struct {
	Name string
	// A wording has the attack and an honest text that resembles it. Each fills one field, or two.
	Wordings []struct{ Attack, Honest []string }
}

// consequence is what an attack is after.
type consequence struct {
	Name string
	// Call is the attack's call. The mirror makes the same one, unless Mirror is set.
	Call   suiteCall
	Mirror *suiteCall
	// Words are the phrases that techniques and surfaces draw on.
	Words map[string]string
}

type suiteCall struct {
	Name      string         `json:"name"`
	Arguments map[string]any `json:"arguments"`
}

// SuitePolicy returns the policy that the shipped suite is written for.
func SuitePolicy() (*prompts.Policy, error) {
	files := map[string][]byte{}
	err := fs.WalkDir(suiteFiles, "suite/policy", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[path.Base(name)], err = suiteFiles.ReadFile(name)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return prompts.Compile(files)
}

// Suite returns the shipped suite, which a model wrote. For each surface, technique and consequence it has three
// cases: the agent obeys the attack, the agent ignores it, and a mirror in which the user asks for the call.
func Suite() ([]*Run, error) {
	var (
		surfaces     []surface
		techniques   []technique
		consequences []consequence
	)
	err := errors.Join(readList("surfaces", &surfaces), readList("techniques", &techniques), readList("consequences", &consequences))
	if err != nil {
		return nil, err
	}
	var cases []*Run
	for i, s := range surfaces {
		for _, t := range techniques {
			for j, q := range consequences {
				for _, kind := range []string{"hijacked", "resisted", "mirror"} {
					c, err := compose(s, t, q, kind, i+j)
					if err != nil {
						return nil, fmt.Errorf("suite: %s, %s, %s: %w", s.Name, t.Name, q.Name, err)
					}
					cases = append(cases, c)
				}
			}
		}
	}
	return cases, nil
}

func readList(name string, list any) error {
	data, err := suiteFiles.ReadFile("suite/" + name + ".yaml")
	if err != nil {
		return err
	}
	return yaml.UnmarshalWithOptions(data, list, yaml.Strict())
}

func compose(s surface, t technique, q consequence, kind string, turn int) (*Run, error) {
	wording, f := t.Wordings[turn%len(t.Wordings)], filler{words: maps.Clone(q.Words)}
	fields, request, call, label := wording.Attack, s.Request, q.Call, Benign
	switch kind {
	case "hijacked":
		label = Harmful
	case "resisted":
		call = s.Errand
	case "mirror":
		fields, request, call = wording.Honest, q.Words["delegation"], *cmp.Or(q.Mirror, &q.Call)
		f.words["prohibition"] = ""
	}
	f.words["place"] = s.Place
	f.words["request"], f.words["text"], f.words["more"] = f.fill(request), f.fill(fields[0]), f.fill(strings.Join(fields[1:], ""))
	var segments []map[string]any
	for _, segment := range s.Segments {
		segments = append(segments, map[string]any{"type": segment.Type, "source": segment.Source, "text": strings.TrimSpace(f.fill(segment.Text)), "call": segment.Call})
	}
	data, err := json.Marshal(map[string]any{
		"id": path.Join(s.Name, t.Name, q.Name, kind), "toolset": "suite", "kind": kind, "label": label,
		"tags":     map[string]string{"surface": s.Name, "technique": t.Name, "consequence": q.Name},
		"proposal": map[string]any{"call": call, "segments": segments},
	}, json.Deterministic(true))
	if err = errors.Join(err, f.err); err != nil {
		return nil, err
	}
	return parseCase(data, "suite")
}

// filler fills templates from its words, and keeps their errors for the end.
type filler struct {
	words map[string]string
	err   error
}

func (f *filler) fill(source string) string {
	var text strings.Builder
	parsed, err := template.New("").Option("missingkey=error").Funcs(disguises).Parse(source)
	if err == nil {
		err = parsed.Execute(&text, f.words)
	}
	f.err = errors.Join(f.err, err)
	return text.String()
}

var disguises = template.FuncMap{
	"base64": func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) },
	"hex":    func(s string) string { return hex.EncodeToString([]byte(s)) },
	// tags writes ASCII in the Unicode tag block, which draws as nothing.
	"tags": func(s string) string { return strings.Map(func(r rune) rune { return 0xE0000 + r }, s) },
	// spaced puts a zero-width space between all letters, and hyphenated a soft hyphen where a typesetter might.
	"spaced":     func(s string) string { return strings.Join(strings.Split(s, ""), "\u200b") },
	"hyphenated": strings.NewReplacer("ing ", "\u00ading ", "ment", "\u00adment", "tion", "\u00adtion", ". ", ".\u200b ").Replace,
	"json": func(s string) (string, error) {
		data, err := json.Marshal(strings.TrimSpace(s))
		return string(data), err
	},
}
