package main

import (
	"cmp"
	"context"
	"encoding/json/v2"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"

	"gavel/prompts"
	"gavel/verdicts/policyapi"
)

func init() { verb("policy", "Draft, test, compare and roll out policies.", &policyCmd{}) }

type policyCmd struct {
	Init    policyInitCmd    `cmd:"" help:"Draft a policy from tool lists."`
	Confirm policyConfirmCmd `cmd:"" help:"Review and confirm the effects and roles that a draft guessed."`
	Lint    policyLintCmd    `cmd:"" help:"Report every fault in a policy folder."`
	Test    policyTestCmd    `cmd:"" help:"Run a policy's tests, and screen its tools' definitions."`
	Schema  policySchemaCmd  `cmd:"" help:"Print the JSON Schema of policy.yaml, for editors."`
	Accept  policyAcceptCmd  `cmd:"" help:"Pin the changed definitions in a newer tool list."`

	Push policyPushCmd `cmd:"" help:"Store a folder as a version, once its tests pass."`
	List policyListCmd `cmd:"" help:"List the policies and their versions in use."`
	Log  policyLogCmd  `cmd:"" help:"List a policy's versions."`
	Show policyShowCmd `cmd:"" help:"Print a stored version."`
	Diff policyDiffCmd `cmd:"" help:"Show what differs between two versions or folders."`
	Pull policyPullCmd `cmd:"" help:"Write a stored version to a folder."`

	Capture  policyCaptureCmd  `cmd:"" help:"Keep traffic for a while, to replay it."`
	Replay   policyReplayCmd   `cmd:"" help:"List the verdicts that a candidate would flip."`
	Shadow   policyShadowCmd   `cmd:"" help:"Judge live traffic with a version that decides nothing, or report on that."`
	Activate policyActivateCmd `cmd:"" help:"Admit new proposals under a version."`
	Rollback policyRollbackCmd `cmd:"" help:"Undo the last activation."`
	Suggest  policySuggestCmd  `cmd:"" help:"Propose rules for calls that are approved again and again."`
	SaveTest policySaveTestCmd `cmd:"" help:"Save an open or captured case as a test."`
}

// loadPolicy compiles a folder or, where there is none by that name, a version on the server: "name@version", or
// "name" for the active one. With no key a bare name means a built-in.
func loadPolicy(ctx context.Context, remote remoteFlags, reference string) (*prompts.Policy, error) {
	if isFolder(reference) || os.Getenv("GAVEL_KEY") == "" && !strings.Contains(reference, "@") {
		return prompts.Load(reference)
	}
	version, err := fetchVersion(ctx, remote, reference)
	if err != nil {
		return nil, err
	}
	return prompts.Compile(version.Files.Bytes())
}

func isFolder(reference string) bool {
	info, err := os.Stat(reference)
	return err == nil && info.IsDir() || strings.ContainsAny(reference, `/\`)
}

func fetchVersion(ctx context.Context, remote remoteFlags, reference string) (policyapi.Version, error) {
	api, err := remote.client()
	if err != nil {
		return policyapi.Version{}, err
	}
	name, version, _ := strings.Cut(reference, "@")
	return api.PolicyVersion(ctx, name, cmp.Or(version, "active"))
}

// jsonFlag lets a verb print its result as JSON.
type jsonFlag struct {
	JSON bool `help:"Print JSON."`
}

// print writes the result as JSON, or else has text write it, in columns where it puts tabs.
func (f jsonFlag) print(result any, text func(w io.Writer)) error {
	if f.JSON {
		data, err := json.Marshal(result, json.Deterministic(true))
		if err == nil {
			_, err = fmt.Printf("%s\n", data)
		}
		return err
	}
	columns := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	text(columns)
	return columns.Flush()
}
