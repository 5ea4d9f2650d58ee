package buckettest

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
)

// Fault answers a request in place of the fake server, to which it may pass it on.
type Fault func(w http.ResponseWriter, r *http.Request, s3 http.Handler)

// Fake is gofakes3 on real HTTP, with one bucket.
type Fake struct {
	*Server
	fault atomic.Pointer[Fault]
}

// NewFake starts a server, which ends with the test.
func NewFake(t testing.TB) *Fake {
	t.Helper()
	f := &Fake{}
	s3 := gofakes3.New(s3mem.New()).Server()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if fault := f.fault.Load(); fault != nil && *fault != nil {
			(*fault)(w, r, s3)
			return
		}
		s3.ServeHTTP(w, r)
	}))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	f.Server = newBucket(t, server.URL)
	return f
}

// Inject puts fault in the way of every request. nil heals the server.
func (f *Fake) Inject(fault Fault) { f.fault.Store(&fault) }

// Reply answers with an S3 error, such as 503 SlowDown or 400 ExpiredToken.
func Reply(status int, code string) Fault {
	return func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", "application/xml")
		w.WriteHeader(status)
		_, _ = fmt.Fprintf(w, "<Error><Code>%s</Code><Message>injected</Message></Error>", code)
	}
}

// Reset drops the connection.
func Reset(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
	if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
		if tcp, ok := conn.(*net.TCPConn); ok {
			_ = tcp.SetLinger(0)
		}
		_ = conn.Close()
	}
}

// Hang never answers.
func Hang(_ http.ResponseWriter, r *http.Request, _ http.Handler) {
	_, _ = io.Copy(io.Discard, r.Body)
	<-r.Context().Done()
}

// LoseReply carries the request out, and then drops the connection.
func LoseReply(w http.ResponseWriter, r *http.Request, s3 http.Handler) {
	s3.ServeHTTP(httptest.NewRecorder(), r)
	Reset(w, r, s3)
}

// When applies fault to the requests that match, and lets the others through.
func When(match func(*http.Request) bool, fault Fault) Fault {
	return func(w http.ResponseWriter, r *http.Request, s3 http.Handler) {
		if match(r) {
			fault(w, r, s3)
			return
		}
		s3.ServeHTTP(w, r)
	}
}

// Times applies fault to the next n requests.
func Times(n int64, fault Fault) Fault {
	var seen atomic.Int64
	return When(func(*http.Request) bool { return seen.Add(1) <= n }, fault)
}
