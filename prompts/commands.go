package prompts

// ShellCommand is a command that a policy's owner lets a coding agent run without the judge.
type ShellCommand struct {
	// Run is the words that the command starts with, such as "go test".
	Run string `json:"run"`
	// Effect is Read for a command that only looks, and Execute for one that runs the project's code.
	Effect Effect `json:"effect"`
	// Options are the only ones that may follow. One that takes a value ends in "=".
	Options []string `json:"options"`
	// Operands allows further words that are no options.
	Operands bool `json:"operands"`
	// In lists the folders of the project, besides its top, in which its code may be run.
	In []string `json:"in"`
}
