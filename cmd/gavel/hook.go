package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"time"

	"gavel/client"
	"gavel/internal/integrations/hook"
	_ "gavel/internal/integrations/hook/shortlived" // Acts before main.
	"gavel/internal/shell"
	"gavel/internal/textfile"
)

func init() { verb("hook", "Judge a coding agent's tool calls, as its hook.", &hookCmd{}) }

// agentFlags are shared by the verbs that an agent's host starts.
type agentFlags struct {
	remoteFlags
	KeyFile string        `help:"A file that holds the key, so that the agent's environment need not. Without it: GAVEL_KEY, then ~/.gavel/agent.key." type:"path" placeholder:"FILE"`
	Policy  string        `help:"A policy that the key may use, in place of the served one." placeholder:"NAME"`
	Timeout time.Duration `help:"The longest wait for a verdict or an analyst. Keep it under the host's own limit, commonly a minute." default:"50s"`
}

// Validate is called by kong.
func (f agentFlags) Validate() error {
	if f.Timeout <= 0 {
		return errors.New("--timeout must be above zero")
	}
	return nil
}

func (f agentFlags) connect() (*client.Client, error) {
	file := f.KeyFile
	if file == "" {
		home, err := os.UserHomeDir()
		if err != nil || os.Getenv("GAVEL_KEY") != "" {
			return f.client()
		}
		file = filepath.Join(home, ".gavel", "agent.key")
	}
	key, err := textfile.Read(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf(`no key: set GAVEL_KEY, or save the output of "gavel key create --role pipeline" as %s`, file)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the key: %w", err)
	}
	return client.New(f.Server, string(key)), nil
}

type hookCmd struct {
	Host      string     `arg:"" enum:"claude-code,codex,gemini,cursor" help:"claude-code, codex, gemini or cursor."`
	Setup     bool       `help:"Print the host's settings for this hook, with the flags given here."`
	Install   bool       `help:"Put those settings into the host's own, in place of any earlier ones." xor:"install"`
	Uninstall bool       `help:"Take this hook out of the host's settings." xor:"install"`
	Hold      bool       `help:"Make Claude Code wait for an analyst on an escalation, as the other hosts do, and not ask its user."`
	Agent     agentFlags `embed:""`
}

func (c *hookCmd) Run(ctx context.Context) error {
	host, _ := hook.Find(c.Host) // kong has checked the name.
	home, err := homeDir()
	if err != nil {
		return err
	}
	self, err := os.Executable()
	if c.Setup || c.Install || c.Uninstall {
		if err != nil {
			return err
		}
		return c.setUp(host, self, host.SettingsFile(home, os.Getenv))
	}
	state := filepath.Join(cmp.Or(os.Getenv("XDG_STATE_HOME"), filepath.Join(home, ".local", "state")), "gavel")
	h := hook.Hook{
		Host: host, Connect: c.Agent.connect, Policy: c.Agent.Policy, Timeout: c.Agent.Timeout, Hold: c.Hold,
		Place: shell.Place{Home: home}, State: state, Getenv: os.Getenv, HostArguments: hook.HostArguments,
	}
	for _, own := range []string{self, c.Agent.KeyFile, os.Getenv("GAVEL_DATA"), state} {
		if filepath.IsAbs(own) {
			h.Place.Own = append(h.Place.Own, own)
		}
	}
	return exitStatus(h.Run(ctx, os.Stdin, os.Stdout, os.Stderr))
}

// homeDir returns the user's home, also where a host starts its hooks with no environment.
func homeDir() (string, error) {
	if home, err := os.UserHomeDir(); err == nil {
		return home, nil
	}
	account, err := user.Current()
	if err != nil {
		fmt.Fprintln(os.Stderr, "Gavel cannot find your home: set HOME.")
		return "", exitStatus(hook.Failed)
	}
	return account.HomeDir, nil
}

func (c *hookCmd) setUp(host hook.Host, self, file string) error {
	if c.Uninstall {
		if err := host.Uninstall(file); err != nil {
			return err
		}
		_, err := fmt.Printf("The hook is no longer in %s.\n", file)
		return err
	}
	// The server is always named, so that a project's own environment cannot choose another judge.
	argv := []string{self, "hook", c.Host, "--server", c.Agent.Server, "--timeout", c.Agent.Timeout.String()}
	if c.Agent.KeyFile != "" {
		argv = append(argv, "--key-file", c.Agent.KeyFile)
	}
	if c.Agent.Policy != "" {
		argv = append(argv, "--policy", c.Agent.Policy)
	}
	if c.Hold {
		argv = append(argv, "--hold")
	}
	if c.Install {
		if err := host.Install(file, argv, c.Agent.Timeout); err != nil {
			return err
		}
		_, err := fmt.Printf("The hook is in %s. Start the host again, and trust the hook if it asks.\n", file)
		return err
	}
	settings, err := host.Setup(argv, c.Agent.Timeout)
	if err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "Merge this into ~/%s, or have --install do it.\n", host.Settings)
	_, err = fmt.Printf("%s\n", settings)
	return err
}
