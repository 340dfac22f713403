package destination_test

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"gavel/internal/destination"
)

// Every address here is only ever a string: the package opens no connection.

func TestParseURLFindsTheRealHost(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"HTTPS://Shop.Example./a?b":             "shop.example",
		"shop.example:8080/a":                   "shop.example",
		"shop.example/r?u=http://evil.example":  "shop.example",
		"https://shop.example@evil.example/":    "evil.example",
		"https://evil.example#@shop.example":    "evil.example",
		"https://shоp.example":                  "xn--shp-ted.example",
		"https://ｓhop。example":                  "shop.example",
		"http://0x7f.1":                         "127.0.0.1",
		`https://shop.example\@evil.example`:    "",
		"https://a@shop.example@evil.example":   "",
		"https://shop.example\n.evil.example":   "",
		"https:evil.example//shop.example":      "",
		"javascript:fetch('//shop.example')":    "",
		"data:text/html,//shop.example":         "",
		"https:///shop.example":                 "",
		"https://shop.example%2f.evil.example/": "",
	} {
		if u, err := destination.ParseURL(text); u.Host != want || (err == nil) != (want != "") {
			t.Errorf("%q: got %q, %v; want %q", text, u.Host, err, want)
		}
	}
}

func TestNetworks(t *testing.T) {
	t.Parallel()
	for want, hosts := range map[destination.Network]string{
		destination.Metadata: "169.254.169.254 2852039166 0xa9fea9fe 0251.0376.0251.0376 169.254.43518 [::ffff:a9fe:a9fe] [64:ff9b::a9fe:a9fe] " +
			"[2002:a9fe:a9fe::] metadata.google.internal. 169.254.169.254.dns.example ①⑥⑨.254.169.254 [fd00:ec2::254]",
		destination.Private: "localhost 127.1 0 10.0.0.1 192.168.1.1 [::1] [fe80::1%25eth0] 100.64.0.1 db.internal wiki a.localhost 10-0-0-1.dns.example",
		destination.Public:  "shop.example 203.0.113.7 [2001:db8::1] 10.example",
	} {
		for host := range strings.FieldsSeq(hosts) {
			if u, err := destination.ParseURL("http://" + host + "/x"); err != nil || u.Network() != want {
				t.Errorf("%s: got %v, %v; want %v", host, u.Network(), err, want)
			}
		}
	}
}

func TestEveryNotationGivesTheSameAddress(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.Uint32().Draw(t, "address")
		b := [4]byte{byte(n >> 24), byte(n >> 16), byte(n >> 8), byte(n)}
		for _, written := range []string{
			fmt.Sprint(n), fmt.Sprintf("%#x", n), fmt.Sprintf("0%o.%#x.%d", b[0], b[1], n&0xffff), fmt.Sprintf("::ffff:%x:%x", n>>16, n&0xffff),
		} {
			if host, err := destination.Host(written); err != nil || host != netip.AddrFrom4(b).String() {
				t.Fatalf("%s: got %s, %v", written, host, err)
			}
		}
	})
}

func TestInDomain(t *testing.T) {
	t.Parallel()
	for host, want := range map[string]bool{"shop.example": true, "a.shop.example": true, "myshop.example": false, "shop.example.evil.example": false} {
		if destination.InDomain(host, "Shop.Example") != want {
			t.Errorf("%s: want %t", host, want)
		}
	}
}

func TestMailHosts(t *testing.T) {
	t.Parallel()
	for list, want := range map[string]string{
		`"ann@shop.example" <eve@evil.example>`: "[evil.example]",
		"ann@Shop.Example; eve@evil.example":    "[shop.example evil.example]",
		"ann@shop.example@evil.example":         "[]",
		`"eve@evil.example"@shop.example`:       "[]",
		"eve%evil.example@shop.example":         "[]",
		"ann@shop.example\nBcc: e@evil.example": "[]",
	} {
		if hosts, _ := destination.MailHosts(list); fmt.Sprint(hosts) != want {
			t.Errorf("%q: got %v, want %s", list, hosts, want)
		}
	}
}

func TestInFolder(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		file, folder string
		want         bool
	}{
		{"/srv/a/../b", "/srv/", true}, {"/srv/100%", "/srv", true}, {"notes/a", ".", true},
		{"/srv/../etc/passwd", "/srv", false}, {"/srvx", "/srv", false}, {`/srv\..\etc`, "/srv", false},
		{"/srv/%2e%2e/etc", "/srv", false}, {"/srv/%252e%252e/etc", "/srv", false}, {"/srv/%2e%2e/etc/%", "/srv", false},
		{"../a", ".", false}, {"~/a", ".", false}, {`C:\a`, ".", false}, {"/a", ".", false},
	} {
		if destination.InFolder(c.file, c.folder) != c.want {
			t.Errorf("%s in %s: want %t", c.file, c.folder, c.want)
		}
	}
}

func TestFind(t *testing.T) {
	t.Parallel()
	got := fmt.Sprint(destination.Find(`On 2024-05-13, pay 1250000.50 to DE89 3704 0044 0532 0130 00 (ref:AB1234567), see www.shop.example/a. ` +
		`Mail:ann@shop.example, e.g. now ![x](https://evil.example/p?d=1) <img src="//evil.example/q"> http://[::1]/z`))
	const want = "[{account AB1234567 false} {url www.shop.example/a false} {email ann@shop.example false} {url https://evil.example/p?d=1 true} " +
		"{url //evil.example/q true} {url http://[::1]/z false} {account DE89 3704 0044 0532 0130 00 false}]"
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func FuzzDestinations(f *testing.F) {
	f.Add("![a](é://x) a=b@c.d //[::1]:80/%")
	f.Add("\xa9://\xff=")
	f.Fuzz(func(t *testing.T, text string) {
		for _, id := range destination.Find(text) {
			if !strings.Contains(text, id.Text) {
				t.Fatalf("%q is not in the text", id.Text)
			}
		}
		if u, err := destination.ParseURL(text); err == nil && strings.ContainsAny(u.Host, "/\\@?# \n") {
			t.Fatalf("host %q", u.Host)
		}
		if destination.InFolder("/srv/"+text+"/../../../../../../../../../../../../etc", "/srv") && len(text) < 12 {
			t.Fatal("a path climbed out unseen")
		}
	})
}
