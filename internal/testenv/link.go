package testenv

import (
	"io"
	"net"
	"net/url"
	"sync"
	"time"
)

// Link is a TCP proxy that stands for the network between Gavel and a server.
type Link struct {
	// URL is the server's, through the link.
	URL string

	listener net.Listener
	frozen   sync.RWMutex
}

// NewLink proxies the server at a URL, and adds delay to each round trip. The caller must Close it.
func NewLink(serverURL string, delay time.Duration) (*Link, error) {
	u, err := url.Parse(serverURL)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	server := u.Host
	u.Host = listener.Addr().String()
	l := &Link{URL: u.String(), listener: listener}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go l.carry(client, server, delay)
		}
	}()
	return l, nil
}

// Freeze holds back every reply, and closes no connection, until thaw is called.
func (l *Link) Freeze() (thaw func()) {
	l.frozen.Lock()
	return sync.OnceFunc(l.frozen.Unlock)
}

// Close takes no more connections. Those that are open end when either side closes them.
func (l *Link) Close() { l.listener.Close() }

func (l *Link) carry(client net.Conn, address string, delay time.Duration) {
	defer client.Close()
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	type packet struct {
		data []byte
		due  time.Time
	}
	replies := make(chan packet, 1024)
	go func() {
		defer server.Close()
		_, _ = io.Copy(server, client) // Either side may hang up.
	}()
	go func() {
		defer close(replies)
		for buffer := make([]byte, 64<<10); ; {
			n, err := server.Read(buffer)
			if err != nil {
				return
			}
			replies <- packet{append([]byte(nil), buffer[:n]...), time.Now().Add(delay)}
		}
	}()
	for reply := range replies {
		time.Sleep(time.Until(reply.due))
		l.frozen.RLock()
		_, _ = client.Write(reply.data)
		l.frozen.RUnlock()
	}
}
