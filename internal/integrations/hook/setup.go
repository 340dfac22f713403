package hook

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"strings"
	"time"

	"mvdan.cc/sh/v3/syntax"
)

const (
	// margin is how much longer than the hook a host waits, so that the hook's denial always comes first.
	margin = 15 * time.Second
	// endSeconds is the most that Codex allows a hook at the end of a session.
	endSeconds = 3
	// lastResort denies the call when the binary is missing or is killed. Hosts proceed on every status but 2.
	lastResort = ` || { echo 'The Gavel hook failed.' >&2; exit 2; }`
	// neverRefuse is for the events at which status 2 would keep the agent from stopping.
	neverRefuse = ` || echo 'The Gavel hook failed.' >&2`
)

// Setup returns the settings that make the host run argv, which gives up after timeout, on each of its events.
func (h Host) Setup(argv []string, timeout time.Duration) ([]byte, error) {
	entries, err := h.entries(argv, timeout)
	if err != nil {
		return nil, err
	}
	hooks := object{}
	for event, entry := range entries {
		hooks[event] = []object{entry}
	}
	settings := object{"hooks": hooks}
	if h.Name == "cursor" {
		settings["version"] = 1
	}
	return json.Marshal(settings, json.Deterministic(true), jsontext.WithIndent("  "))
}

// entries returns the hook's item in the settings for each event.
func (h Host) entries(argv []string, timeout time.Duration) (map[string]object, error) {
	words := make([]string, len(argv))
	for i, arg := range argv {
		var err error
		if words[i], err = syntax.Quote(arg, syntax.LangPOSIX); err != nil {
			return nil, fmt.Errorf("%q cannot be written in a command: %w", arg, err)
		}
	}
	entries := map[string]object{}
	for _, s := range h.events {
		seconds, onFailure := int((timeout + margin).Seconds()), neverRefuse
		if s.stage == ended {
			seconds = endSeconds
		}
		if s.stage.refusable() {
			onFailure = lastResort
		}
		entries[s.event] = h.entry(strings.Join(words, " ")+onFailure, seconds)
	}
	return entries, nil
}
