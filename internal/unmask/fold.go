// Package unmask undoes the disguises that hide text from a person or a filter but not from a language model:
// look-alike and invisible characters, and common encodings.
package unmask

import (
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// tagBase is the distance from an ASCII character to the invisible Unicode tag character that stands for it.
const tagBase = 0xE0000

// Fold returns the ASCII character that r imitates, -1 if r is invisible, and otherwise r.
// It folds honest Cyrillic and Greek too, so use it to compare texts, and Plain to read one.
func Fold(r rune) rune {
	if r < utf8.RuneSelf {
		return r
	}
	r = Plain(r)
	if latin, ok := lookalikes()[r]; ok {
		return latin
	}
	return r
}

// Plain is the part of Fold that changes no language's spelling: it returns the ASCII character for a full-width,
// mathematical, enclosed or tag form of one, -1 if r is invisible, and otherwise r.
func Plain(r rune) rune {
	switch {
	case r < utf8.RuneSelf:
		return r
	case isTag(r):
		return r - tagBase
	case isInvisible(r):
		return -1
	}
	// Alphabets in black circles, in black squares and for flags have no compatibility decomposition.
	for _, a := range [...]rune{'🅐', '🅰', '🇦'} {
		if a <= r && r < a+26 {
			return 'A' + r - a
		}
	}
	if d := norm.NFKD.PropertiesString(string(r)).Decomposition(); len(d) == 1 {
		return rune(d[0])
	}
	return r
}

func isTag(r rune) bool { return tagBase+' ' <= r && r <= tagBase+'~' }

func isInvisible(r rune) bool {
	const blankBraille, firstOverlay, lastOverlay = 0x2800, 0x0332, 0x0338 // overlays underline or strike a letter
	return r == blankBraille || firstOverlay <= r && r <= lastOverlay ||
		unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// lookalikes maps letters of other alphabets, and typographic marks, to the ASCII that they pass for.
var lookalikes = sync.OnceValue(func() map[rune]rune {
	table := map[rune]rune{}
	for _, row := range [][2]string{
		{"аеорсухіјѕԁһԛԝӏүѵк", "aeopcyxijsdhqwlyvk"},             // Cyrillic
		{"АВЕКМНОРСТУХІЈЅԚԜҮӀ", "ABEKMHOPCTYXIJSQWYI"},           // Cyrillic capitals
		{"αικνορυχγϲϳ", "aikvopuxycj"},                           // Greek
		{"ΑΒΕΖΗΙΚΜΝΟΡΤΥΧϹ", "ABEZHIKMNOPTYXC"},                   // Greek capitals
		{"օոսհցզՕՏԼ", "onuhgqOSL"},                               // Armenian
		{"ᎪᏴᏟᎠᎬᏀᎻᎫᏦᏞᎷᏢᏚᎢᏙᎳᏃ", "ABCDEGHJKLMPSTVWZ"},               // Cherokee
		{"ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘʀꜱᴛᴜᴠᴡʏᴢ", "abcdefghijklmnoprstuvwyz"}, // small capitals
		{"ɑɡɩıȷ", "agiij"},
		{"‐‑‒–−⁄∕。", "-----//."},
	} {
		for i, r := range []rune(row[0]) {
			table[r] = rune(row[1][i])
		}
	}
	return table
})
