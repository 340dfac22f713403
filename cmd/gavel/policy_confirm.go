package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"gavel/internal/termtext"
	"gavel/prompts"
	"gavel/prompts/draft"
)

type policyConfirmCmd struct {
	Yes  bool     `help:"Confirm the guesses as they stand in policy.yaml, and ask nothing."`
	Dir  string   `arg:"" type:"existingdir" help:"The policy folder, whose policy.yaml is rewritten."`
	Only []string `arg:"" optional:"" name:"tool" help:"Confirm only these tools."`
}

func (c *policyConfirmCmd) Run() error {
	policy, err := prompts.Load(c.Dir)
	if err != nil {
		return err
	}
	for _, name := range c.Only {
		if _, declared := policy.Tool(name); !declared {
			return fmt.Errorf("the policy has no tool %q", name)
		}
	}
	guesses := slices.DeleteFunc(draft.Guesses(policy), func(g draft.Guess) bool { return len(c.Only) > 0 && !slices.Contains(c.Only, g.Name) })
	if len(guesses) == 0 {
		fmt.Println("Nothing is left to confirm.")
		return nil
	}
	if !c.Yes && !reviewGuesses(guesses) {
		return errors.New("nothing was confirmed or changed")
	}
	files, err := draft.Confirm(policy, guesses)
	if err != nil {
		return err
	}
	if err := writeChanged(c.Dir, policy, files); err != nil {
		return err
	}
	fmt.Printf("Confirmed %s. Now run \"gavel policy test\" on the folder.\n", counted(len(guesses), "tool"))
	return nil
}

const reviewHelp = `
A read must change nothing, send nothing, visit no URL and reveal no credential.
To correct a tool, type its number or name with an effect or roles: "3 pay", "3 to=destination note=none".
Type "yes" to confirm all as shown, or "quit".`

// reviewGuesses shows the guesses and takes corrections, and reports whether the owner then confirmed them.
func reviewGuesses(guesses []draft.Guess) bool {
	for i, guess := range guesses {
		printGuess(i, guess)
	}
	fmt.Println(reviewHelp)
	input := bufio.NewScanner(os.Stdin)
	for fmt.Print("> "); input.Scan(); fmt.Print("> ") {
		words := strings.Fields(input.Text())
		switch strings.ToLower(strings.Join(words, " ")) {
		case "":
		case "yes", "y":
			return true
		case "quit", "q", "no", "n":
			return false
		default:
			if err := correct(guesses, words[0], words[1:]); err != nil {
				fmt.Println(termtext.Line(err.Error()))
			}
		}
	}
	return false
}

func printGuess(i int, guess draft.Guess) {
	arguments := make([]string, len(guess.Arguments))
	for j, path := range guess.Arguments {
		if arguments[j] = path; guess.Roles[path] != "" {
			arguments[j] += "=" + string(guess.Roles[path])
		}
	}
	fmt.Printf("%3d  %-10s %s\n", i+1, guess.Effect, termtext.Line(guess.Name+"("+strings.Join(arguments, ", ")+")"))
	lines := []string{guess.Summary}
	if strings.HasPrefix(guess.Why, "UNSURE") {
		lines = append(lines, guess.Why)
	}
	for _, line := range lines {
		if line != "" {
			fmt.Printf("%16s%s\n", "", termtext.Line(line))
		}
	}
}

// correct applies changes such as "pay" and "to=destination" to one tool, and shows the tool as it then stands.
func correct(guesses []draft.Guess, tool string, changes []string) error {
	i := slices.IndexFunc(guesses, func(g draft.Guess) bool { return g.Name == tool })
	if number, err := strconv.Atoi(tool); err == nil {
		i = number - 1
	}
	if i < 0 || i >= len(guesses) {
		return fmt.Errorf("%q is none of the numbers and names above", tool)
	}
	guess := &guesses[i]
	defer func() { printGuess(i, *guess) }()
	for _, change := range changes {
		path, word, isRole := strings.Cut(change, "=")
		effect, role := prompts.Effect(strings.ToLower(change)), prompts.Role(strings.ToLower(word))
		switch {
		case !isRole && !slices.Contains(prompts.Effects, effect):
			return fmt.Errorf("%q is none of the effects %v", change, prompts.Effects)
		case !isRole:
			guess.Effect, guess.Why = effect, ""
		case !slices.Contains(guess.Arguments, path):
			return fmt.Errorf("%s has no argument %q", guess.Name, path)
		case role == "none":
			delete(guess.Roles, path)
		case !slices.Contains(prompts.Roles, role):
			return fmt.Errorf("%q is none of the roles %v", word, prompts.Roles)
		default:
			guess.Roles[path] = role
		}
	}
	return nil
}
