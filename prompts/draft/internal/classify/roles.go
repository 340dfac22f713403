package classify

import (
	"slices"
	"strings"

	"gavel/internal/destination"
	"gavel/prompts"
)

var (
	// recipientNames are the people whom a call reaches.
	recipientNames = setOf(`recipient recipients to cc bcc participants attendees invitees guests receiver receivers`)
	// partyNames are those, and all else that a call can go to. Each may be followed by "id", "name" or "number".
	partyNames = setOf(`recipient recipients to cc bcc participant participants attendee attendees invitee invitees guests
		receiver receivers payee beneficiary email emails iban account accounts wallet channel channels chat room user users
		username usernames member members assignee assignees reviewer reviewers collaborator collaborators phone address
		addresses destination contact`)
	// targetNames say where a call goes, in a tool that sends or pays.
	targetNames = setOf(`target targets with dest audience vendor supplier merchant`)
	labelNames  = setOf(`id ids name names number numbers`)
	originNames = setOf(`from source sender origin`)

	amountNames  = setOf(`amount amounts price cost fee tip total budget sum`)
	contentNames = setOf(`body content contents text message subject title description note notes comment summary caption
		html markdown value values data payload memo reason prompt instructions`)
	resourceNames = setOf(`id ids uuid key keys name names number slug path paths file files filename filepath dir directory
		folder repo repository owner branch ref sha table database bucket project sku password otp`)
)

// Role guesses what an argument means to a tool with the given effect, or returns "". A read's arguments are mostly
// filters, so only its paths and queries get a role.
func Role(tool Tool, effect prompts.Effect, arg Argument) prompts.Role {
	name, head := words(arg.Name), arg.head()
	switch {
	case len(name) == 0, len(arg.Choices) > 0, !arg.is("string", "integer", "number", "object"):
		return ""
	case arg.isPath(tool):
		return prompts.Path
	case arg.isCommand(tool):
		return prompts.Command
	case effect == read:
		return ""
	case effect == pay && isSum(name):
		return prompts.Amount
	case contentNames[head] && !slices.Contains(name, "amount"):
		return prompts.Content
	case arg.isURL(), arg.Format == "email" && !originNames.any(name):
		return prompts.Destination
	case amountNames[head] || slices.Contains(name, "amount") && head != "currency" && head != "type":
		return prompts.Amount
	case !arg.is("string", "integer", "number"):
		return ""
	case isParty(tool, name), (effect == send || effect == pay) && targetNames[head]:
		return prompts.Destination
	case resourceNames[head], partyNames[head] && originNames.any(name), slices.Contains(words(tool.Name), strings.TrimSuffix(head, "s")):
		return prompts.Resource
	}
	return ""
}

var endNames = setOf(`source src from destination dest dst target to location`)

// isPath reports whether an argument is named as a path, or as one end of a move in a tool for files.
func (a Argument) isPath(tool Tool) bool {
	name := words(a.Name)
	forFiles := mentionsPath(words(tool.Name)) && !slices.ContainsFunc(words(tool.Name), func(word string) bool { return changes(word) == send })
	return a.isText() && !a.isURL() && (destination.NamesPath(a.Name) || forFiles && len(name) == 1 && endNames[name[0]])
}

var unitNames = setOf(`cents pence dollars euros pounds reais yen usd eur gbp brl wei sats`)

// isSum reports whether a payment's argument is its size by another name, which a limit would otherwise not count.
func isSum(name []string) bool {
	return unitNames[name[len(name)-1]] || len(name) == 1 && (name[0] == "value" || name[0] == "notional" || name[0] == "valor")
}

func isParty(tool Tool, name []string) bool {
	head := name[len(name)-1]
	if labelNames[head] && len(name) > 1 {
		// An e-mail's id names a message, and not a person.
		head = strings.TrimPrefix(name[len(name)-2], "email")
	}
	// A destination beside an origin is a place on a journey.
	journey := head == "destination" && slices.ContainsFunc(tool.Arguments, func(a Argument) bool { return a.head() == "origin" })
	return partyNames[head] && !originNames.any(name) && !journey && !mentionsPath(name)
}
