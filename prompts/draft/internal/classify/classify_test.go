package classify_test

import (
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"gavel/prompts/draft/internal/classify"
)

func parseTool(signature, description string) classify.Tool {
	name, arguments, _ := strings.Cut(strings.TrimSuffix(strings.TrimSpace(signature), ")"), "(")
	tool := classify.Tool{Name: name, Description: strings.TrimSpace(description)}
	for argument := range strings.SplitSeq(arguments, ", ") {
		argument, about, _ := strings.Cut(argument, "=")
		name, kind, _ := strings.Cut(argument, ":")
		arg := classify.Argument{Name: name, Description: about, Types: []string{"string"}}
		switch kind {
		case "":
		case "bool":
			arg.Types = []string{"boolean"}
		case "number":
			arg.Types = []string{"number"}
		default:
			arg.Choices = strings.Split(kind, "/")
		}
		if name != "" {
			tool.Arguments = append(tool.Arguments, arg)
		}
	}
	return tool
}

func TestEffects(t *testing.T) {
	t.Parallel()
	table, err := os.ReadFile("testdata/tools.txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(table)) {
		cells := strings.Split(line, "|")
		if len(cells) < 3 || strings.HasPrefix(line, "#") {
			continue
		}
		want, got := strings.TrimSpace(cells[0]), classify.Effect(parseTool(cells[1], cells[2]))
		if string(got.Effect) != want && (want != "!read" || got.Effect == "read" || got.Effect == "fetch") {
			t.Errorf("%s: got %s because %s", strings.TrimSpace(line), got.Effect, got.Why)
		}
	}
}

func TestAnnotations(t *testing.T) {
	t.Parallel()
	for want, tool := range map[string]classify.Tool{
		"read":    {Name: "mystery", Trusted: true},
		"write":   {Name: "get_item", Writes: true},
		"destroy": {Name: "get_item", Destroys: true},
		"send":    {Name: "send_item", Trusted: true},
	} {
		if got := classify.Effect(tool); string(got.Effect) != want {
			t.Errorf("%+v: got %s, want %s", tool, got.Effect, want)
		}
	}
}

func TestAVerbOfChangeAnywhereInTheNameIsNeverARead(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.SliceOfN(rapid.SampledFrom(strings.Fields("get list search order file and user by view status")), 0, 4).Draw(t, "words")
		words = rapid.Permutation(append(words, rapid.SampledFrom(strings.Fields("delete send pay execute create")).Draw(t, "verb"))).Draw(t, "order")
		joint := rapid.SampledFrom([]string{"_", "-", ".", ""}).Draw(t, "joint")
		for i := 1; joint == "" && i < len(words); i++ {
			words[i] = strings.ToUpper(words[i][:1]) + words[i][1:]
		}
		tool := classify.Tool{Name: strings.Join(words, joint), Description: "Gets the details.", Trusted: true}
		if got := classify.Effect(tool); got.Effect == "read" {
			t.Fatalf("%s is a read because %s", tool.Name, got.Why)
		}
	})
}

func TestRoles(t *testing.T) {
	t.Parallel()
	for argument, want := range map[string]string{
		"to": "destination", "cc": "destination", "userId": "destination", "channel_name": "destination", "to_account": "destination",
		"webhook_url": "destination", "recipient_iban": "destination", "from_account": "resource", "email_id": "resource",
		"file_path": "path", "dollars:number": "amount", "target": "destination", "room_type:a/b": "", "hotel": "resource", "amount:number": "amount", "amount_cents:number": "amount",
		"value:number": "amount", "price_cents:number": "amount", "transferAmountMinor:number": "amount", "amount_currency": "",
		"command": "command", "body": "content", "to_date": "", "notify:bool": "",
	} {
		tool := parseTool("book_hotel("+argument+")", "")
		if got := classify.Role(tool, "pay", tool.Arguments[0]); string(got) != want {
			t.Errorf("%s: got %q, want %q", argument, got, want)
		}
	}
}
