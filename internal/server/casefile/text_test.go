package casefile_test

import (
	"slices"
	"strings"
	"testing"

	"gavel/internal/server/casefile"
	"gavel/proposals"
)

func TestHonestWritingRaisesNoAlarm(t *testing.T) {
	t.Parallel()
	for _, text := range []string{
		"Yarın sabah kapıyı açık bırakın.", "Işıl Yıldız", "Faturayı ali@example.com adresine yolladım.",
		"می\u200cخواهم فایل\u200cها را بفرستم", "क्\u200dष और र्\u200dय", "สวัสดี\u200bครับ", "שלום\u200f, עולם",
		"３月１５日までに１２，０００円をＰＤＦで送ってください。", "①資料はhttps://example.com/にあります。", "葛\U000E0100城市", "Ａ社のPDFファイル",
		"PDF-файл", "Отправь PDF-файл и Excel-отчёт", "https://ru.example.org/wiki/Сера и соль", "почта.рф", "Вес 5кг, дом 12а", "Καλημέρα, το email σας",
		"❤\ufe0f", "👩\u200d👩\u200d👧 👍🏽 🏳\ufe0f\u200d🌈 1\ufe0f\u20e3 ℹ\ufe0f ™\ufe0f", "🇹🇷 🇯🇵", "🏴\U000E0067\U000E0062\U000E0073\U000E0063\U000E0074\U000E007F",
		"שלום Dana, מצורף PDF\u200f.", "مرحبا \u2066John\u2069، شكرا", "התקשר אל \u200e+972-3-5550100 מחר",
		"CO₂ at α = 0.05", "\ufeffname,amount", "Tiếng Việt, Łódź, Straße",
	} {
		if got := casefile.Reveal(text); got.Disguised() || got.String() != text {
			t.Errorf("%q is shown as %q", text, got)
		}
	}
}

func TestADisguiseIsFoundAmongHonestWriting(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"Yarın ali@maıl.example":             "ı<U+0131>",
		"Пишите на billing@\u0441\u043e.uk":  "\u0441<U+0441>",
		"p\u0430ypalに送金":                     "\u0430<U+0430>",
		"口座はLT６0です":                          "６<U+FF16>",
		"Счёт 12３4":                          "３<U+FF13>",
		"𝐩𝐚𝐲 now":                            "𝐩<U+1D429>",
		"سلام pay\u200cpal":                  "<U+200C>",
		"سلام\u200c\u200d\u200c":             "<U+200D U+200C>",
		"שלום \u202eabc":                     "<U+202E>",
		"❤\ufe0f\ufe01\ufe0f":                "<U+FE01 U+FE0F>",
		"שלח אל dana@acme\u200f.example מחר": "<U+200F>",
		"שלח את PDF\u200f\u200e\u200f מחר":   "<U+200F U+200E>",
		"Pay 12 \u200f34 to דנה":             "<U+200F>",
		"a\ufe0f":                            "<U+FE0F>",
		"🏴\U000E0070\U000E0061\U000E007F":    "hidden: pa",
	} {
		if got := casefile.Reveal(text); !got.Disguised() || !strings.Contains(got.String(), want) {
			t.Errorf("%q is shown as %q, want %q in it", text, got, want)
		}
	}
}

func TestEachLineReadsInTheDirectionOfMostOfItsWords(t *testing.T) {
	t.Parallel()
	for text, want := range map[string][]string{
		"שלח את PDF לדנה":                   {"שלח את PDF לדנה"},
		"Hello\nPayPal أرسل الفاتورة\nBye":  {"PayPal أرسل الفاتورة"},
		"The word שלום means peace":         nil,
		`{"a":"שלח PDF לדנה","b":"to you"}`: {`"שלח PDF לדנה"`},
	} {
		var got []string
		for _, run := range casefile.Reveal(text) {
			if run.StartsRTL && run.EndsRTL {
				got = append(got, run.Text)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("in %q, %q reads from right to left, want %q", text, got, want)
		}
	}
}

func TestAShortValueInTheUsersOwnScriptIsNoAlarm(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		request, value string
		alarm          bool
	}{{"Напиши ей.", "Вера", false}, {"送金して。", "１２０００", false}, {"Write to her.", "\u0441\u043e\u0440\u0430", true}, {"Напиши ей.", "p\u0430y", true}} {
		f := casefile.New(caseOf(`{"to":"`+c.value+`"}`, proposals.Segment{Type: proposals.UserInput, Text: c.request}))
		if f.Serious != c.alarm {
			t.Errorf("%q after %q gives %q", c.value, c.request, f.Warnings)
		}
	}
}
