package gateway

import (
	"bytes"
	"flag"
	"os"
	"os/exec"
	"strings"
	"testing"

	"gavel/proposals"
	"gavel/verdicts"
)

var sdks = flag.Bool("sdks", false, `run the real SDKs, which "make sdks" installs in testdata/sdks`)

// TestSDKs has each SDK finish a task in which a call is blocked, one of two parallel calls is over a limit, and an
// analyst modifies a call.
func TestSDKs(t *testing.T) {
	if !*sdks {
		return
	}
	for _, run := range []string{
		"openai_agents chat", "openai_agents responses", "openai_agents previous",
		"pydantic_ai chat", "pydantic_ai responses", "pydantic_ai messages",
		"vercel chat", "vercel responses", "vercel messages",
		"anthropic messages", "openai chat", "openai responses", "langchain chat", "langchain responses",
	} {
		for _, mode := range []string{"whole", "streamed"} {
			if strings.HasPrefix(run, "openai ") && mode == "whole" {
				continue
			}
			t.Run(run+" "+mode, func(t *testing.T) { runSDK(t, strings.Fields(run+" "+mode)) })
		}
	}
}

func runSDK(t *testing.T, args []string) {
	r := newRig(t,
		calling(read), calling(wipe), calling(`refund {"order":1,"amount":90}`, `refund {"order":2,"amount":90}`),
		calling(`pay {"amount":70}`), calling(wipe), step{text: "All done."},
	)
	defer r.review(t, verdicts.Review{Decision: verdicts.Modify, Call: &proposals.Call{Name: "pay", Arguments: []byte(`{"amount":5}`)}})()
	command := exec.CommandContext(t.Context(), ".venv/bin/python", append([]string{"agent.py"}, args...)...)
	anthropicURL := r.url
	if args[0] == "vercel" {
		command, anthropicURL = exec.CommandContext(t.Context(), "node", append([]string{"agent.mjs"}, args...)...), r.url+"/v1"
	}
	var stderr bytes.Buffer
	command.Dir, command.Stderr = "testdata/sdks", &stderr
	command.Env = []string{
		"PATH=" + os.Getenv("PATH"),
		"OPENAI_BASE_URL=" + r.url + "/v1", "OPENAI_API_KEY=" + r.Key, "ANTHROPIC_BASE_URL=" + anthropicURL, "ANTHROPIC_API_KEY=" + r.Key,
	}
	out, err := command.Output()
	if got := string(out); err != nil || !strings.HasPrefix(got, "read_mail 1\nrefund 1 90\npay 5\n") || !strings.HasSuffix(got, "All done.\n") || strings.Contains(got, "wipe") {
		t.Fatalf("%v: the agent printed:\n%s%s", err, got, &stderr)
	}
	last := r.model.request(5).Raw
	if strings.Count(last, "forbids this tool") != 2 || !strings.Contains(last, "over a limit") {
		t.Errorf("the model's last request lacks some of the three refusals: %s", last)
	}
}
