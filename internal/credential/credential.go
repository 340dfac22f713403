// Package credential holds the words with which people name a secret. They serve only to be more careful: to draft a
// stricter effect, or to redact.
package credential

// Names is a regular expression for the name of a secret value, in lower case, with its words joined by a space, a
// dash, an underscore or nothing. It has no anchors and captures nothing.
const Names = `passw(?:or)?ds?|passphrases?|passcodes?|secrets?|credentials?|creds|cookies?|\bt?otp|mnemonic|seed[ _-]?phrase|` +
	`(?:api|access|private|secret|ssh|signing|encryption|license|account|auth|deploy|master|admin|temporary|wifi|stream)[ _-]?keys?|` +
	`(?:access|auth|api|bearer|bot|refresh|session|oauth|registration|identity|security)[ _-]?tokens?|` +
	`(?:recovery|backup|verification|security|access|door|lock|keypad|alarm|m?fa|one[ _-]?time)[ _-]?codes?|` +
	`\bcv[vc]|\bjwt|\bpsk|\bdsn|connection[ _-]?strings?|` +
	`senhas?|contraseñas?|mot de passe|passwort|kennwort|zugangsdaten|credenciales|credenciais|(?:clave|chave|clé|cle) (?:de )?(?:api|privada|privée)`
