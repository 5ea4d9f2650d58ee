// Package client is how the command line talks to a server.
package client

import (
	"context"
	"crypto/tls"
	"math"
	"net/url"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/contentd/contentd/authz"
)

// Options say where the server is, and who is calling and why.
type Options struct {
	// Server is host:port or unix:PATH, perhaps after grpc://, or grpcs:// for TLS.
	Server string
	// TLS, if set, turns TLS on.
	TLS           *tls.Config
	Token, Reason string
}

// Dial makes a connection, which connects at its first call.
func Dial(o Options) (*grpc.ClientConn, error) {
	target := strings.TrimSpace(o.Server)
	if scheme, rest, ok := strings.Cut(target, "://"); ok && scheme != "unix" {
		if target = strings.TrimSuffix(rest, "/"); o.TLS == nil && (scheme == "grpcs" || scheme == "https") {
			o.TLS = &tls.Config{MinVersion: tls.VersionTLS12}
		}
	}
	if !strings.HasPrefix(target, "unix:") {
		target = "passthrough:///" + target // one address needs no resolver
	}
	transport := insecure.NewCredentials()
	if o.TLS != nil {
		transport = credentials.NewTLS(o.TLS)
	}
	header := headers{}
	if o.Token != "" {
		header["authorization"] = "Bearer " + o.Token
	}
	if o.Reason != "" {
		header[authz.ReasonHeader] = url.PathEscape(o.Reason)
	}
	reconnect := backoff.DefaultConfig
	reconnect.BaseDelay, reconnect.MaxDelay = 200*time.Millisecond, 2*time.Second
	return grpc.NewClient(target, grpc.WithTransportCredentials(transport), grpc.WithPerRPCCredentials(header),
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: reconnect, MinConnectTimeout: 10 * time.Second}),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32)))
}

type headers map[string]string

func (h headers) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	return h, nil
}

// RequireTransportSecurity is false since the server is the one to insist: it
// takes plain text only on loopback, or behind a mesh.
func (headers) RequireTransportSecurity() bool { return false }
