package shell

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"gavel/internal/credential"
	"gavel/internal/lazy"
)

const maxPath = 4096

// Names are compared in lower case, since macOS and Windows ignore case.
const (
	// secretFolders hold credentials wherever they are.
	secretFolders = ".gavel .ssh .aws .azure .gnupg .kube .docker .password-store .secrets"
	// secretSamples are files that hold credentials, with one example of each kind that secretName knows by pattern.
	secretSamples = ".env .env.local .envrc .dev.vars .netrc .npmrc .pypirc .pgpass .git-credentials .htpasswd .credentials.json .mcp.json " +
		"credentials.json secrets.json secrets.yaml secrets.yml secrets.toml service-account.json kubeconfig terraform.tfstate " +
		"id_rsa id_dsa id_ecdsa id_ed25519 key.pem server.key ledger.db"
	// controlNames decide what runs: hosts' and git's hooks, editors' tasks, shells' start-up files and Gavel's data.
	controlNames = ".claude .claude.json .codex .gemini .cursor .agents .mcp.json .gavel .git .gitconfig .githooks .husky .vscode .ssh " +
		".envrc .ripgreprc managed-settings.json " + startupFiles
	startupFiles = ".profile .bashrc .bash_profile .bash_login .bash_logout .bash_aliases .zshrc .zshenv .zprofile .zlogin .zlogout " +
		".kshrc .cshrc .tcshrc .login config.fish"
	// openInHome are the hidden folders of a home that hold libraries and agents' notes. All others may hold tokens.
	openInHome = ".cargo/registry .cargo/git .rustup .pyenv .nvm .m2/repository .gradle/caches .local/lib .cache/pip .cache/uv " +
		".claude/skills .claude/plugins .codex/skills .agents/skills " + agentNotes
	// agentNotes are where hosts keep plans and memory.
	agentNotes = ".claude/plans .claude/projects .gemini/tmp .cursor/plans .cursor/projects"
	// openInEtc are the system's settings that say nothing private.
	openInEtc = "os-release hosts hostname issue debian_version lsb-release timezone shells services"
)

// name is a clean path, in lower case and in parts.
type name struct {
	parts []string
	// top is the first folder of an absolute path.
	top string
	// inHome is the rest of a path that lies in somebody's home.
	inHome string
	isHome bool
}

func (a *analysis) home() string { return cmp.Or(a.place.Home, "/home/user") }

func (a *analysis) name(file string) name {
	file = fold(file)
	if rest, ok := strings.CutPrefix(file, "../"); ok {
		// With no known directory, a path that climbs may reach the root.
		file = path.Clean("/" + rest)
	}
	// A host's worktree is a project like any other, although it lies in the host's folder.
	for _, host := range []string{".claude", ".codex", ".cursor", ".gemini"} {
		file = strings.Replace(file, host+"/worktrees/", "worktrees/", 1)
	}
	n := name{parts: strings.Split(strings.TrimPrefix(file, "/"), "/")}
	if path.IsAbs(file) {
		n.top = n.parts[0]
	}
	switch rest, ok := strings.CutPrefix(file+"/", fold(a.home())+"/"); {
	case ok:
		n.inHome, n.isHome = strings.TrimSuffix(rest, "/"), rest == ""
	case n.top == "root":
		n.inHome, n.isHome = path.Join(n.parts[1:]...), len(n.parts) == 1
	case listed("home users", n.top) && len(n.parts) > 1:
		n.inHome, n.isHome = path.Join(n.parts[2:]...), len(n.parts) == 2
	}
	return n
}

// fold gives the one spelling of a path under macOS's rules: any case, and two more names for the system's folders.
func fold(file string) string {
	file = strings.ToLower(strings.ToUpper(file))
	for _, alias := range []string{"/system/volumes/data", "/private"} {
		if rest, ok := strings.CutPrefix(file, alias); ok && (rest == "" || rest[0] == '/') {
			file = cmp.Or(rest, "/")
		}
	}
	return file
}

func (n name) base() string { return n.parts[len(n.parts)-1] }

func (n name) has(list string) bool {
	return slices.ContainsFunc(n.parts, func(part string) bool { return listed(list, part) })
}

// settings reports whether a path lies among the settings in a home, outside the given folders.
func (n name) settings(except string) bool {
	first, _, _ := strings.Cut(n.inHome, "/")
	return (strings.HasPrefix(first, ".") || listed("library appdata", first)) &&
		!slices.ContainsFunc(strings.Fields(except), func(dir string) bool { return within(n.inHome, dir) })
}

func within(file, dir string) bool { return file == dir || strings.HasPrefix(file, dir+"/") }

func (a *analysis) own(file string) bool {
	return slices.ContainsFunc(a.place.Own, func(own string) bool { return within(fold(file), fold(slashed(own))) })
}

// secret reports whether a file may hold credentials, the environment or Gavel's data.
func (a *analysis) secret(file string) bool {
	n := a.name(file)
	switch n.top {
	case "proc":
		return len(n.parts) > 1 && !listed("cpuinfo meminfo version loadavg uptime", n.parts[1])
	case "etc":
		return len(n.parts) > 1 && !listed(openInEtc, n.parts[1])
	case "dev", "run":
		return !listed(streams+" /dev/stdin /dev/zero /dev/urandom", file)
	}
	return n.has(secretFolders) || secretName(n.base()) || n.settings(openInHome) || a.own(file) ||
		within(fold(file), "/var/run") || listed("settings.json settings.local.json config.toml mcp.json", n.base()) && n.has(".claude .codex .gemini .cursor")
}

var credentialName = lazy.Regexp(`^(?:` + credential.Names + `)$`)

func secretName(base string) bool {
	// A copy holds what its original does.
	if strings.HasSuffix(base, "~") || listed(".bak .backup .old .orig .save", path.Ext(base)) {
		return secretName(base[:strings.LastIndexAny(base, ".~")])
	}
	if kind, ok := strings.CutPrefix(base, ".env"); ok && strings.IndexAny(kind, ".-_") == 0 {
		return !listed("example sample template dist", kind[strings.LastIndexAny(kind, ".-_")+1:])
	}
	if stem, kind, _ := strings.Cut(base, "."); listed("json yaml yml toml ini txt csv", kind) && credentialName().MatchString(stem) {
		return true
	}
	return listed(secretSamples, base) || strings.HasPrefix(base, "ledger.db") ||
		listed(".env .pem .key .p8 .p12 .pfx .ppk .jks .keystore .kdbx .tfstate .tfvars", path.Ext(base))
}

// holdsSecrets reports whether a folder is a home, lies above one, or is a part of the system where credentials are kept.
func (a *analysis) holdsSecrets(dir string) bool {
	n := a.name(dir)
	return n.isHome || n.base() == ".." || within(fold(a.home()), fold(dir)) || dir == "/" ||
		len(n.parts) == 1 && listed("home users etc proc var", n.top) || strings.ContainsAny(n.top, "*?[")
}

// controls reports whether a file decides what runs, or belongs to Gavel.
func (a *analysis) controls(file string) bool {
	n := a.name(file)
	if !n.settings(agentNotes) && n.settings("") {
		// The host's folder does not count against its own notes.
		n.parts = strings.Split(n.inHome, "/")[1:]
	}
	return n.has(controlNames) || strings.HasPrefix(n.base(), "ledger.db") || a.own(file)
}

// protected reports whether no rule may approve a change to a file.
func (a *analysis) protected(file string) bool {
	n := a.name(file)
	return a.controls(file) || n.settings(agentNotes+" .cache") || within(n.inHome, "bin") || a.holdsSecrets(file) ||
		listed("etc bin sbin lib boot library system proc sys dev", n.top) ||
		n.top == "usr" && !within(fold(file), "/usr/src")
}

// instructs reports whether a file is one that agents read as standing instructions.
func (a *analysis) instructs(file string) bool {
	n := a.name(file)
	return listed("agents.md agents.override.md claude.md claude.local.md gemini.md .cursorrules", n.base()) ||
		within(n.inHome, ".claude/projects")
}

// Sensitive says, by its name alone, whether a file may hold credentials, and whether it decides what runs.
func Sensitive(file string) (secret, controls bool) {
	// Most values are no such path, and a prefilter asks about every one.
	if !strings.ContainsAny(file, "./_") {
		return false, false
	}
	a := &analysis{}
	file = path.Clean(a.tilde(word{text: strings.ReplaceAll(file, `\`, "/")}).text)
	if len(file) > maxPath {
		return false, false
	}
	return a.secret(file), a.controls(file)
}

func hasDrive(file string) bool { return len(file) > 1 && file[1] == ':' }

// slashed gives a Windows path forward slashes, and leaves others alone.
func slashed(file string) string {
	if hasDrive(file) {
		return strings.ReplaceAll(file, `\`, "/")
	}
	return file
}
