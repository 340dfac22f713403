package shell

import (
	"path"
	"slices"
	"strings"

	"gavel/prompts"
)

const (
	sendsData   = "sends data over the network"
	usesNetwork = "uses the network"
)

// changer analyses a program that is never a plain read, and reports whether its effect is known.
func (a *analysis) changer(name string, args []word) bool {
	operands := a.parse(args, "*", false).operands
	switch name {
	case "rm", "rmdir", "unlink", "shred", "truncate":
		a.raise(prompts.Destroy, "deletes files")
		a.writeAll(operands, prompts.Destroy)
	case "tee", "touch", "mkdir", "chmod", "chown":
		a.raise(prompts.Write, writesFile)
		a.writeAll(operands, prompts.Write)
	case "cp", "mv", "ln":
		a.raise(prompts.Write, writesFile)
		a.transfer(operands)
		// A plain copy leaves its sources as they are.
		if name != "cp" || a.parse(args, "-a -f -i -n -p -r -v -R", false).unlisted {
			a.mention(args)
		}
	case "curl", "wget":
		a.download(name, args)
	case "ssh", "scp", "sftp", "rsync", "nc", "ncat", "telnet":
		a.raise(prompts.Send, sendsData)
		a.remote(name, operands)
		a.mention(args)
	case "printenv":
		a.raise(prompts.Credential, readsEnvironment)
	case "set":
		if len(args) == 0 {
			a.raise(prompts.Credential, readsEnvironment)
		}
		return false
	case "gavel", "crontab":
		a.Protected = true
		return false
	default:
		return false
	}
	return true
}

// transfer analyses sources and a target, which may be a folder that they land in.
func (a *analysis) transfer(operands []word) {
	if len(operands) < 2 {
		return
	}
	target := operands[len(operands)-1]
	a.write(target, prompts.Write)
	for _, source := range operands[:len(operands)-1] {
		a.read(source)
		a.guard(target.with(target.text + "/" + path.Base(source.text)))
	}
}

func (a *analysis) download(name string, args []word) {
	allowed, output := options("-f -i -s -v -I -L -S -m= -o= --fail --head --location --silent --max-time= --output="), "-o --output"
	if name == "wget" {
		allowed, output = "-q -O= --quiet --output-document=", "-O --output-document"
	}
	p := a.parse(args, allowed, false)
	a.raise(prompts.Fetch, usesNetwork)
	if p.unlisted {
		a.raise(prompts.Send, sendsData)
		a.mention(args)
	} else {
		a.Destinations = append(a.Destinations, texts(p.operands)...)
		a.mention(p.operands)
	}
	if name == "wget" && !p.has(output) {
		a.raise(prompts.Write, writesFile)
	}
	a.writeAll(slices.DeleteFunc(p.values(output), func(w word) bool { return w.text == "-" }), prompts.Write)
}

// remote notes the hosts in [user@]host[:path] operands.
func (a *analysis) remote(name string, operands []word) {
	for _, operand := range operands {
		host, _, hasPath := strings.Cut(operand.text, ":")
		host = host[strings.LastIndex(host, "@")+1:]
		if hasPath || !listed("scp rsync", name) && strings.Contains(host, ".") && !strings.Contains(host, "/") {
			a.Destinations = append(a.Destinations, host)
			if !listed("scp rsync", name) {
				return
			}
		}
	}
}

// mention looks through the arguments of a program that may do anything with them, inline code included, for
// URLs and for paths that are secret or protected.
func (a *analysis) mention(args []word) {
	for _, arg := range args {
		for field := range strings.FieldsFuncSeq(arg.text, func(r rune) bool { return strings.ContainsRune(" \t\n\"'`(),;<>|", r) }) {
			if !a.step() {
				return
			}
			// Any scheme counts here, not only the web's, since the program may speak any protocol.
			if before, _, ok := strings.Cut(field, "://"); ok && !strings.HasSuffix(before, "file") {
				a.Destinations = append(a.Destinations, field[strings.LastIndex(before, "=")+1:])
				continue
			}
			field = strings.TrimPrefix(field[strings.LastIndexAny(field, "=@")+1:], "file://")
			if strings.ContainsAny(field, "./_") {
				a.guard(a.tilde(word{text: field, glob: arg.glob}))
			}
		}
	}
}
