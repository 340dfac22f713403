package destination

import (
	"net/mail"
	"net/url"
	"path"
	"strings"
	"unicode"

	"gavel/internal/lazy"
)

// MailHosts returns the host of each e-mail address in a list. Display names count for nothing.
func MailHosts(list string) ([]string, error) {
	addresses, err := mail.ParseAddressList(strings.ReplaceAll(strings.TrimPrefix(list, "mailto:"), ";", ","))
	if err != nil || len(addresses) == 0 {
		return nil, ErrAmbiguous
	}
	hosts := make([]string, len(addresses))
	for i, address := range addresses {
		// Old relays forward "user%elsewhere@host" and "elsewhere!user@host", and some libraries split at the first "@".
		local, domain, _ := strings.Cut(address.Address, "@")
		if hosts[i], err = Host(domain); err != nil || strings.ContainsAny(local, "%!") {
			return nil, ErrAmbiguous
		}
	}
	return hosts, nil
}

// MayBeMail reports whether all of a value is an e-mail address. One whose domain is a single word could as well be a
// package and its tag, and counts only if the caller sends mail.
func MayBeMail(text string, sends bool) bool {
	if !strings.Contains(text, "@") {
		return false
	}
	_, err := mail.ParseAddress(text)
	return err == nil && (sends || strings.ContainsAny(text[strings.LastIndexByte(text, '@'):], ".["))
}

// Account returns an account's number or name without the spaces, dashes and letter case that people vary.
func Account(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '-' {
			return -1
		}
		return unicode.ToUpper(r)
	}, text)
}

// InFolder reports whether file lies in folder, whether or not the tool percent-decodes it first.
// It cannot know of symbolic links.
func InFolder(file, folder string) bool {
	folder = cleanPath(folder)
	for round := 0; ; round++ {
		clean := cleanPath(file)
		inside := clean == folder || strings.HasPrefix(clean, strings.TrimSuffix(folder, "/")+"/")
		if folder == "." {
			inside = !path.IsAbs(clean) && !strings.ContainsAny(clean[:1], "~$%") && !strings.Contains(clean, ":") && !climbs(clean)
		}
		decoded := percentDecode(file)
		if !inside || strings.ContainsRune(file, 0) || round == maxDecodings {
			return false
		}
		if decoded == file {
			return true
		}
		file = decoded
	}
}

// Traverses reports whether a path climbs out of the folder in which it starts.
func Traverses(file string) bool {
	return strings.Contains("/"+strings.ReplaceAll(percentDecode(file), `\`, "/")+"/", "/../")
}

// maxDecodings is more layers of percent-encoding than an honest path has.
const maxDecodings = 3

var percentEscape = lazy.Regexp(`%[0-9a-fA-F]{2}`)

// percentDecode passes over a stray "%", as lenient decoders do.
func percentDecode(text string) string {
	return percentEscape().ReplaceAllStringFunc(text, func(escape string) string {
		decoded, _ := url.PathUnescape(escape)
		return decoded
	})
}

func climbs(clean string) bool { return clean == ".." || strings.HasPrefix(clean, "../") }

func cleanPath(file string) string { return path.Clean(strings.ReplaceAll(file, `\`, "/")) }
