package hook

// stage is the point in a conversation at which a host runs the hook.
type stage int

const (
	other stage = iota
	started
	prompted
	beforeTool
	afterTool
	replied
	compacted
	ended
)

// refusable reports whether a failure at this stage must stop the host.
func (s stage) refusable() bool { return s == prompted || s == beforeTool || s == afterTool }

// skillCommand is Claude Code's event for a shell command that the text of a skill runs.
const skillCommand = "PreSkillShellCommand"

type object = map[string]any

// subscription is one event that a host's set-up asks for.
type subscription struct {
	event string
	stage stage
}

// Host is one coding agent's side of the hook protocol.
type Host struct {
	Name string
	// Settings is the file that its set-up goes into, in the user's home.
	Settings string
	// settingsVariable names another folder, in which the file is settingsInVariable.
	settingsVariable, settingsInVariable string
	// projectVariable holds the folder in which the host was started.
	projectVariable string
	// expandsCommands says that a prompt may be a command's text, with files and output in it and no mark around them.
	expandsCommands bool

	events []subscription
	// pass is the reply that lets the host go on. It grants nothing that the host's own rules would ask about.
	pass func(stage) object
	deny func(event, reason string) object
	// ask, where the host honours it, puts an escalation to the person at the keyboard.
	ask func(event, reason string) object
	// entry is one event's item in the settings, with the time after which the host gives up on the hook.
	entry func(command string, seconds int) object
}

// Find returns the host of that name.
func Find(name string) (Host, bool) {
	switch name {
	case "claude-code":
		return Host{
			Name: name, Settings: ".claude/settings.json", settingsVariable: "CLAUDE_CONFIG_DIR", settingsInVariable: "settings.json",
			projectVariable: "CLAUDE_PROJECT_DIR",
			events: []subscription{
				{"SessionStart", started}, {"UserPromptSubmit", prompted}, {"PreToolUse", beforeTool}, {skillCommand, beforeTool},
				{"PostToolUse", afterTool}, {"PostToolUseFailure", afterTool}, {"Stop", replied}, {"PostCompact", compacted}, {"SessionEnd", ended},
			},
			pass: silent, deny: permission("deny"), ask: permission("ask"), entry: group(1),
		}, true
	case "codex":
		// Codex takes "ask", and any field that it does not know, for a failed hook, and runs the tool.
		return Host{
			Name: name, Settings: ".codex/hooks.json", settingsVariable: "CODEX_HOME", settingsInVariable: "hooks.json",
			events: []subscription{
				{"SessionStart", started}, {"UserPromptSubmit", prompted}, {"PreToolUse", beforeTool}, {"PostToolUse", afterTool},
				{"Stop", replied}, {"PostCompact", compacted}, {"SessionEnd", ended},
			},
			pass: func(stage) object { return nil }, deny: permission("deny"), entry: group(1),
		}, true
	case "gemini":
		return Host{
			Name: name, Settings: ".gemini/settings.json", settingsVariable: "GEMINI_CLI_HOME", settingsInVariable: ".gemini/settings.json",
			projectVariable: "GEMINI_PROJECT_DIR", expandsCommands: true,
			events: []subscription{
				{"SessionStart", started}, {"BeforeAgent", prompted}, {"BeforeTool", beforeTool}, {"AfterTool", afterTool},
				{"AfterAgent", replied}, {"SessionEnd", ended},
			},
			pass: silent, entry: group(1000),
			deny: func(_, reason string) object { return object{"decision": "deny", "reason": reason} },
		}, true
	case "cursor":
		return Host{
			Name: name, Settings: ".cursor/hooks.json",
			events: []subscription{
				{"beforeSubmitPrompt", prompted}, {"preToolUse", beforeTool}, {"postToolUse", afterTool},
				{"postToolUseFailure", afterTool}, {"afterAgentResponse", replied}, {"sessionEnd", ended},
			},
			pass: cursorPass,
			deny: func(_, reason string) object {
				return object{"permission": "deny", "user_message": reason, "agent_message": reason}
			},
			entry: func(command string, seconds int) object {
				return object{"command": command, "timeout": seconds, "failClosed": true}
			},
		}, true
	}
	return Host{}, false
}

func silent(stage) object { return object{} }

func cursorPass(at stage) object {
	switch at {
	case prompted:
		return object{"continue": true}
	case beforeTool:
		return object{"permission": "allow"}
	default:
		return object{}
	}
}

func permission(decision string) func(event, reason string) object {
	return func(event, reason string) object {
		return object{"hookSpecificOutput": object{"hookEventName": event, "permissionDecision": decision, "permissionDecisionReason": reason}}
	}
}

// group makes the entry of a host that counts so many units of time to the second. With no matcher it covers every tool.
func group(units int) func(command string, seconds int) object {
	return func(command string, seconds int) object {
		return object{"hooks": []object{{"type": "command", "command": command, "timeout": seconds * units}}}
	}
}

func (h Host) stage(event string) stage {
	for _, s := range h.events {
		if s.event == event {
			return s.stage
		}
	}
	return other
}
