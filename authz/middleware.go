package authz

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/grpc-ecosystem/go-grpc-middleware/v2/interceptors/auth"
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/peer"

	"github.com/contentd/contentd/internal/fault"
	"github.com/contentd/contentd/internal/layout"
)

// localWriter is the caller who sends no token to a local listener.
var localWriter = Principal{Subject: "(local, no token)", Tenant: layout.DefaultTenant, Scopes: Write}

var errWebPage = fault.Unauthenticated.Errorf("no token: one is needed for a request from a web page, or for a host name other than localhost")

// request is what gRPC and HTTP have in common.
type request struct {
	authorization string
	// fromWeb means that a web page may have sent it. Any page can reach loopback.
	fromWeb bool
}

// identify is the one check for gRPC and HTTP. It leaves refusing to Require.
func (a *Authenticator) identify(ctx context.Context, l *Listener, r request, c call) call {
	c.onRefusal = a.onRefusal
	scheme, token, _ := strings.Cut(r.authorization, " ")
	switch {
	case strings.EqualFold(scheme, "bearer"):
		c.principal, c.err = a.Authenticate(ctx, strings.TrimSpace(token))
	case r.authorization != "":
		c.err = fault.Unauthenticated.Errorf("bad token: the authorization header must be \"Bearer TOKEN\"")
	case !l.Local || a.requireToken:
		c.err = errNoToken
	case r.fromWeb:
		c.err = errWebPage
	default:
		c.principal, c.tokenless = localWriter, true
	}
	return c
}

// Unary identifies the callers of the gRPC server on l.
func (a *Authenticator) Unary(l *Listener) grpc.UnaryServerInterceptor {
	return auth.UnaryServerInterceptor(a.authFunc(l))
}

// Stream is Unary for streams.
func (a *Authenticator) Stream(l *Listener) grpc.StreamServerInterceptor {
	return auth.StreamServerInterceptor(a.authFunc(l))
}

// authFunc turns an unknown caller away before any method runs, except gRPC's
// own: health and reflection.
func (a *Authenticator) authFunc(l *Listener) auth.AuthFunc {
	return func(ctx context.Context) (context.Context, error) {
		var c call
		if c.method, _ = grpc.Method(ctx); strings.HasPrefix(c.method, "/grpc.") {
			return ctx, nil
		}
		header := func(name string) string { return strings.Join(metadata.ValueFromIncomingContext(ctx, name), ",") }
		if p, ok := peer.FromContext(ctx); ok {
			c.peer = p.Addr
		}
		c.reason = header(ReasonHeader)
		ctx = a.identify(ctx, l, request{header("authorization"), header("origin") != ""}, c).into(ctx)
		if _, err := Require(ctx, 0); err != nil {
			return nil, fault.Status(err).Err()
		}
		return ctx, nil
	}
}

// HTTP identifies the callers of the HTTP server on l. It refuses no one, since
// some routes are public: a handler calls Require before it reads the body.
func (a *Authenticator) HTTP(l *Listener, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Browsers send Origin with every POST. A page that points its own name at
		// loopback is of the same origin, but cannot hide that name.
		fromWeb := r.Header.Get("Origin") != "" || r.Header.Get("Sec-Fetch-Site") != "" ||
			l.Addr().Network() != "unix" && !isLoopback((&url.URL{Host: r.Host}).Hostname())
		// The path stays out of the audit log: it is the caller's text.
		c := call{method: "HTTP", peer: httpPeer(r.RemoteAddr), reason: r.Header.Get(ReasonHeader)}
		ctx := r.Context()
		next.ServeHTTP(w, r.WithContext(a.identify(ctx, l, request{r.Header.Get("Authorization"), fromWeb}, c).into(ctx)))
	})
}

// WithToken makes the holder of token the caller of a request that has been
// through HTTP, for a page that keeps its token in a cookie.
func (a *Authenticator) WithToken(r *http.Request, token string) *http.Request {
	c := callOf(r.Context())
	c.principal, c.err, c.tokenless = Principal{}, errNoToken, false
	if token != "" {
		c.principal, c.err = a.Authenticate(r.Context(), token)
	}
	return r.WithContext(c.into(r.Context()))
}

type httpPeer string

func (p httpPeer) String() string { return string(p) }
