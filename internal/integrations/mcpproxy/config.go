package mcpproxy

import (
	"cmp"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tailscale/hujson"

	"gavel/internal/lazy"
	"gavel/internal/textfile"
)

// serverConfig is one server in a client's settings, with the names that the common clients use.
type serverConfig struct {
	Type      string            `json:"type"`
	Disabled  bool              `json:"disabled"`
	Command   string            `json:"command"`
	Args      []string          `json:"args"`
	Env       map[string]string `json:"env"`
	Dir       string            `json:"cwd"`
	URL       string            `json:"url"`
	HTTPURL   string            `json:"httpUrl"`
	ServerURL string            `json:"serverUrl"`
	Headers   map[string]string `json:"headers"`
}

var (
	// variable matches ${NAME}, ${env:NAME} and ${NAME:-default}.
	variable = lazy.Regexp(`\$\{(?:env:)?([^}]*?)(:-[^}]*)?\}`)
	// unfitForName matches what clients refuse in a tool's name, and what could be taken for the separator.
	unfitForName = lazy.Regexp(`[^A-Za-z0-9_-]+|__+|_$`)
)

// ReadServers reads the mcpServers of a client's settings file, by the prefix that each one's tools get. Log is as for Command.
func ReadServers(file string, log io.Writer) (map[string]mcp.Transport, error) {
	text, err := textfile.Read(file)
	if err != nil {
		return nil, err
	}
	var settings struct {
		Servers map[string]serverConfig `json:"mcpServers"`
		// VSCode is the same under Visual Studio Code's name.
		VSCode map[string]serverConfig `json:"servers"`
	}
	if text, err = hujson.Standardize(text); err == nil {
		err = json.Unmarshal(text, &settings)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	if settings.Servers == nil {
		settings.Servers = settings.VSCode
	}
	servers := map[string]mcp.Transport{}
	var problems []error
	for _, name := range slices.Sorted(maps.Keys(settings.Servers)) {
		config := settings.Servers[name]
		if config.Disabled || config.isProxyOfFile() {
			continue
		}
		prefix := unfitForName().ReplaceAllString(name, "-")
		server, err := config.transport(log)
		if servers[prefix] != nil {
			err = errors.New("its name is too like another's")
		}
		if servers[prefix] = server; err != nil {
			problems = append(problems, fmt.Errorf("%s: the server %q: %w", file, name, err))
		}
	}
	if len(servers) == 0 {
		return nil, fmt.Errorf("%s lists no server under mcpServers", file)
	}
	return servers, errors.Join(problems...)
}

// isProxyOfFile reports whether the entry is this proxy, which would start itself without end.
func (c serverConfig) isProxyOfFile() bool {
	return len(c.Args) > 0 && c.Args[0] == "mcp" && strings.Contains(c.Command, "gavel") &&
		slices.ContainsFunc(c.Args, func(arg string) bool { return strings.HasPrefix(arg, "--config") })
}

func (c serverConfig) transport(log io.Writer) (server mcp.Transport, err error) {
	expand := func(text string) string {
		return variable().ReplaceAllStringFunc(text, func(reference string) string {
			parts := variable().FindStringSubmatch(reference)
			value, set := os.LookupEnv(parts[1])
			if !set && parts[2] == "" {
				err = fmt.Errorf("%s is not set in the environment", reference)
			}
			return cmp.Or(value, strings.TrimPrefix(parts[2], ":-"))
		})
	}
	switch url := expand(cmp.Or(c.HTTPURL, c.URL, c.ServerURL)); {
	case c.Type == "sse" || c.Type == "ws":
		return nil, fmt.Errorf("the transport %q is not supported: use stdio or streamable HTTP", c.Type)
	case c.Command != "":
		command := Command{Dir: expand(c.Dir), Log: log}
		for _, word := range append([]string{c.Command}, c.Args...) {
			command.Argv = append(command.Argv, expand(word))
		}
		for name, value := range c.Env {
			command.Env = append(command.Env, name+"="+expand(value))
		}
		return command, err
	case strings.HasPrefix(url, "http://"), strings.HasPrefix(url, "https://"):
		remote := Remote{URL: url, Header: http.Header{}}
		for name, value := range c.Headers {
			remote.Header.Set(name, expand(value))
		}
		return remote, err
	}
	return nil, cmp.Or(err, errors.New("it needs a command, or a url that begins with http:// or https://"))
}
