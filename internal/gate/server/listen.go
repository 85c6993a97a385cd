package server

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/interlock/interlock/internal/gate/policy"
	"github.com/interlock/interlock/internal/loopback"
)

// The limits on each listener's clients. A response has no overall deadline, since it may be a stream.
const (
	maxConnections = 10_000
	maxHeaderBytes = 64 << 10
	headerTimeout  = 10 * time.Second
	requestTimeout = 30 * time.Second
	writeTimeout   = time.Minute // for each write
	idleTimeout    = 2 * time.Minute
	minGrace       = 30 * time.Second
)

// Transport says what protects the credentials that clients send.
type Transport struct {
	TLSCert, TLSKey string // PEM files
	BehindProxy     bool   // something else ends TLS, and nothing but it can reach the gate
}

type listener struct {
	net.Listener
	scheme string
}

// URL is where a listener is reached.
func URL(l net.Listener) string {
	if own, ok := l.(listener); ok {
		return own.scheme + "://" + l.Addr().String()
	}
	return "http://" + l.Addr().String()
}

func (c Config) listen(address string) (net.Listener, error) {
	host, _, err := net.SplitHostPort(address)
	secured := c.TLSCert != "" || c.TLSKey != ""
	switch {
	case err != nil:
		return nil, fmt.Errorf("an address is HOST:PORT, such as %s: %w", DefaultListen, err)
	case c.Dev && !loopback.Is(host):
		return nil, fmt.Errorf("the built-in issuer is for loopback only, and %s is not", address)
	case !loopback.Is(host) && !secured && !c.BehindProxy:
		return nil, fmt.Errorf(
			"%s is beyond loopback, where keys and tokens would travel in the clear; "+
				"give --tls-cert and --tls-key, or --behind-proxy if a proxy or a service mesh ends TLS",
			address)
	}
	pair := &certificate{Transport: c.Transport, log: c.logger()}
	if secured {
		if err := pair.load(); err != nil {
			return nil, err
		}
	}
	raw, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	guarded := &guardedListener{Listener: raw, most: maxConnections, writeTimeout: writeTimeout}
	if !secured {
		return listener{guarded, "http"}, nil
	}
	// HTTP/1.1 only, so that the limits on a connection are limits on a request.
	return listener{
		tls.NewListener(guarded, &tls.Config{GetCertificate: pair.get, NextProtos: []string{"http/1.1"}}), "https",
	}, nil
}

// certificate follows its files, so a renewal needs no restart.
type certificate struct {
	Transport
	log *slog.Logger

	mu      sync.Mutex
	current *tls.Certificate
	read    time.Time
}

const rereadAfter = 10 * time.Second

func (c *certificate) load() error {
	if c.TLSCert == "" || c.TLSKey == "" {
		return errors.New("--tls-cert and --tls-key go together")
	}
	c.read = time.Now()
	pair, err := tls.LoadX509KeyPair(c.TLSCert, c.TLSKey)
	if err != nil {
		return fmt.Errorf("the certificate %s with the key %s: %w", c.TLSCert, c.TLSKey, err)
	}
	c.current = &pair
	return nil
}

func (c *certificate) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.read) > rereadAfter {
		if err := c.load(); err != nil {
			c.log.Error("the old certificate stays in use", "error", err)
		}
	}
	return c.current, nil
}

// guardedListener hangs up on connections past its limit, and on clients that stop reading.
type guardedListener struct {
	net.Listener
	most         int64
	writeTimeout time.Duration
	open         atomic.Int64
}

func (l *guardedListener) Accept() (net.Conn, error) {
	for {
		conn, err := l.Listener.Accept()
		if err != nil {
			return nil, err
		}
		guarded := &guardedConn{halfCloser: conn.(halfCloser), from: l}
		if l.open.Add(1) <= l.most {
			return guarded, nil
		}
		guarded.Close()
	}
}

// halfCloser lets net/http finish a refusal while the client is still sending.
type halfCloser interface {
	net.Conn
	CloseWrite() error
}

type guardedConn struct {
	halfCloser
	from   *guardedListener
	closed atomic.Bool
}

func (c *guardedConn) Write(data []byte) (int, error) {
	if err := c.SetWriteDeadline(time.Now().Add(c.from.writeTimeout)); err != nil {
		return 0, err
	}
	return c.halfCloser.Write(data)
}

func (c *guardedConn) Close() error {
	if !c.closed.Swap(true) {
		c.from.open.Add(-1)
	}
	return c.halfCloser.Close()
}

// Serve runs a handler until ctx ends, and lets requests in flight finish.
func Serve(ctx context.Context, l net.Listener, handler http.Handler) error {
	return serve(ctx, l, handler, slog.Default(), func() time.Duration { return minGrace })
}

func serve(
	ctx context.Context, l net.Listener, handler http.Handler, log *slog.Logger, grace func() time.Duration,
) error {
	server := &http.Server{
		Handler: handler, ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn), MaxHeaderBytes: maxHeaderBytes,
		ReadHeaderTimeout: headerTimeout, ReadTimeout: requestTimeout, IdleTimeout: idleTimeout,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(l) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	deadline, cancel := context.WithTimeout(context.WithoutCancel(ctx), grace())
	defer cancel()
	if server.Shutdown(deadline) != nil {
		log.Warn("cutting off the requests and streams that are still open", "listener", l.Addr())
	}
	return server.Close()
}

// graceFor outlasts the slowest backend, so that stopping makes no outcome unknown.
func graceFor(p *policy.Policy) time.Duration {
	grace := minGrace
	for _, backend := range p.Backends {
		grace = max(grace, backend.Timeout+5*time.Second)
	}
	return grace
}
