package hook

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tailscale/hujson"

	"gavel/internal/textfile"
)

// SettingsFile returns the user's settings file, which a host's own variable can move.
func (h Host) SettingsFile(home string, getenv func(string) string) string {
	if dir := getenv(h.settingsVariable); dir != "" {
		return filepath.Join(dir, h.settingsInVariable)
	}
	return filepath.Join(home, h.Settings)
}

// Install puts the hook into a settings file, in place of any earlier one. All else stays as it is, comments included.
func (h Host) Install(file string, argv []string, timeout time.Duration) error {
	entries, err := h.entries(argv, timeout)
	if err != nil {
		return err
	}
	return h.editSettings(file, entries)
}

// Uninstall takes the hook out of a settings file.
func (h Host) Uninstall(file string) error { return h.editSettings(file, nil) }

// installed reports whether a settings file runs the hook on an event.
func (h Host) installed(file, event string) bool {
	text, _ := textfile.Read(file)
	settings, err := hujson.Parse(text)
	if err != nil {
		return false
	}
	list, ok := valueAt[*hujson.Array](&settings, "/hooks/"+event)
	return ok && slices.ContainsFunc(list.Elements, h.runsHook)
}

func valueAt[T hujson.ValueTrimmed](root *hujson.Value, pointer string) (value T, ok bool) {
	if found := root.Find(pointer); found != nil {
		value, ok = found.Value.(T)
	}
	return value, ok
}

// runsHook reports whether an entry's command is Gavel's hook for this host.
func (h Host) runsHook(entry hujson.Value) bool {
	literal, _ := valueAt[hujson.Literal](&entry, "/command")
	command := literal.String() + " "
	return strings.Contains(command, " hook "+h.Name+" ") && strings.Contains(strings.ToLower(command), "gavel")
}

// editSettings replaces the hook's entries with new ones, by event.
func (h Host) editSettings(file string, entries map[string]object) error {
	text, err := textfile.Read(file)
	if errors.Is(err, fs.ErrNotExist) {
		if entries == nil {
			return nil
		}
	} else if err != nil {
		return err
	}
	if strings.TrimSpace(string(text)) == "" {
		text = []byte("{}\n")
	}
	settings, err := hujson.Parse(text)
	if err == nil {
		h.remove(&settings)
		err = h.add(&settings, entries)
	}
	if err != nil {
		return fmt.Errorf("%s is left as it is, since it is not a settings file in JSON: %w", file, err)
	}
	return replaceFile(file, settings.Pack())
}

// remove deletes the hook's entries, and the groups, lists and objects that held nothing else.
func (h Host) remove(settings *hujson.Value) {
	// emptied deletes from a list the hook's entries and the groups that they leave empty, and reports whether that was all of it.
	var emptied func(list *hujson.Array) bool
	emptied = func(list *hujson.Array) bool {
		before := len(list.Elements)
		list.Elements = slices.DeleteFunc(list.Elements, func(entry hujson.Value) bool {
			group, isGroup := valueAt[*hujson.Array](&entry, "/hooks")
			return isGroup && emptied(group) || h.runsHook(entry)
		})
		if n := len(list.Elements); n > 0 && n < before {
			endList(&list.Elements[n-1], &list.AfterExtra)
		}
		return before > 0 && len(list.Elements) == 0
	}
	deleteMembers(settings, func(name string, hooks *hujson.Value) bool {
		return name == "hooks" && deleteMembers(hooks, func(_ string, event *hujson.Value) bool {
			list, ok := event.Value.(*hujson.Array)
			return ok && emptied(list)
		})
	})
}

// deleteMembers deletes some members of an object, and reports whether that was all of them.
func deleteMembers(value *hujson.Value, unwanted func(name string, value *hujson.Value) bool) bool {
	o, ok := value.Value.(*hujson.Object)
	if !ok {
		return false
	}
	before := len(o.Members)
	o.Members = slices.DeleteFunc(o.Members, func(m hujson.ObjectMember) bool {
		return unwanted(m.Name.Value.(hujson.Literal).String(), &m.Value)
	})
	if n := len(o.Members); n > 0 && n < before {
		endList(&o.Members[n-1].Value, &o.AfterExtra)
	}
	return before > 0 && len(o.Members) == 0
}

// endList moves what follows a new last item behind it, where hujson would otherwise write a trailing comma.
func endList(last *hujson.Value, after *hujson.Extra) {
	*after, last.AfterExtra = slices.Concat(last.AfterExtra, *after), nil
}

func (h Host) add(settings *hujson.Value, entries map[string]object) (err error) {
	if h.Name == "cursor" && entries != nil && settings.Find("/version") == nil {
		err = appendTo(settings, "", "version", 1)
	}
	for _, event := range slices.Sorted(maps.Keys(entries)) {
		if settings.Find("/hooks") == nil {
			err = cmp.Or(err, appendTo(settings, "", "hooks", object{}))
		}
		if settings.Find("/hooks/"+event) == nil {
			err = cmp.Or(err, appendTo(settings, "/hooks", event, []any{}))
		}
		err = cmp.Or(err, appendTo(settings, "/hooks/"+event, "", entries[event]))
	}
	return err
}

// appendTo adds, on a line of its own, a member to the object at a pointer or, with no name, an item to the list there.
func appendTo(root *hujson.Value, pointer, name string, item any) error {
	outer := "\n" + strings.Repeat("  ", strings.Count(pointer, "/"))
	indent := outer + "  "
	text, err := json.Marshal(item, json.Deterministic(true), jsontext.WithIndentPrefix(indent[1:]), jsontext.WithIndent("  "))
	if err != nil {
		return err
	}
	value, err := hujson.Parse(text)
	var after *hujson.Extra
	if list, ok := valueAt[*hujson.Array](root, pointer); ok && name == "" {
		value.BeforeExtra = hujson.Extra(indent)
		list.Elements, after = append(list.Elements, value), &list.AfterExtra
	} else if o, ok := valueAt[*hujson.Object](root, pointer); ok && name != "" {
		value.BeforeExtra = hujson.Extra(" ")
		member := hujson.ObjectMember{Name: hujson.Value{BeforeExtra: hujson.Extra(indent), Value: hujson.String(name)}, Value: value}
		o.Members, after = append(o.Members, member), &o.AfterExtra
	} else {
		return fmt.Errorf("%s has another type than hooks need", cmp.Or(pointer, "its top"))
	}
	if len(*after) == 0 {
		*after = hujson.Extra(outer)
	}
	return err
}

// replaceFile writes a file in one step, keeping its permissions and any link that leads to it.
func replaceFile(file string, data []byte) error {
	mode := fs.FileMode(0o600)
	if target, err := filepath.EvalSymlinks(file); err == nil {
		file = target
	}
	if info, err := os.Stat(file); err == nil {
		mode = info.Mode().Perm()
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(file+".gavel", data, mode); err != nil {
		return err
	}
	return os.Rename(file+".gavel", file)
}
