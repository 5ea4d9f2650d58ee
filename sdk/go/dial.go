package contentd

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
)

const defaultServer = "127.0.0.1:4417"

// reconnect replaces gRPC's backoff, which grows to two minutes: a restarted
// sidecar should be found before the queue fills.
var reconnect = grpc.ConnectParams{
	Backoff:           backoff.Config{BaseDelay: 50 * time.Millisecond, Multiplier: 1.6, Jitter: 0.2, MaxDelay: time.Second},
	MinConnectTimeout: 10 * time.Second,
}

func dial(options Options) (*grpc.ClientConn, error) {
	caFile := os.Getenv("CONTENTD_TLS_CA")
	server := cmp.Or(options.Server, strings.TrimSpace(os.Getenv("CONTENTD_SERVER")), defaultServer)
	target, secure, err := parseServer(server, caFile != "")
	if err != nil {
		return nil, err
	}
	transport := insecure.NewCredentials()
	if options.TLS != nil {
		transport = credentials.NewTLS(options.TLS)
	} else if secure {
		if transport, err = trusting(caFile); err != nil {
			return nil, err
		}
	}
	dialOptions := []grpc.DialOption{
		grpc.WithTransportCredentials(transport), grpc.WithConnectParams(reconnect), grpc.WithDisableServiceConfig(),
	}
	if token := strings.TrimSpace(cmp.Or(options.Token, os.Getenv("CONTENTD_TOKEN"))); token != "" {
		if strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
			return nil, errors.New("the token has a space or a character that no JWT has: use what `contentd token` prints")
		}
		dialOptions = append(dialOptions, grpc.WithPerRPCCredentials(bearer(token)))
	}
	return grpc.NewClient(target, dialOptions...)
}

// parseServer gives the gRPC target for an address, and whether to use TLS.
func parseServer(server string, hasCA bool) (target string, secure bool, err error) {
	if strings.HasPrefix(server, "unix:") {
		return server, false, nil
	}
	scheme, address, hasScheme := strings.Cut(strings.TrimSuffix(server, "/"), "://")
	if !hasScheme {
		scheme, address = "", scheme
	}
	host, port, err := net.SplitHostPort(address)
	if _, portErr := strconv.ParseUint(port, 10, 16); err == nil && portErr == nil {
		switch scheme {
		case "grpc":
			return "dns:///" + address, false, nil
		case "grpcs":
			return "dns:///" + address, true, nil
		case "":
			local := host == "" || host == "localhost" || net.ParseIP(host).IsLoopback()
			return "dns:///" + address, hasCA || !local, nil
		}
	}
	return "", false, fmt.Errorf("the server address is %q: want host:port, grpc://host:port, grpcs://host:port or unix:PATH", server)
}

func trusting(caFile string) (credentials.TransportCredentials, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if caFile != "" {
		pem, err := os.ReadFile(caFile) //nolint:gosec // The app's operator names the file.
		if err != nil {
			return nil, fmt.Errorf("CONTENTD_TLS_CA: %w", err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("CONTENTD_TLS_CA: %s holds no PEM certificate", caFile)
		}
	}
	return credentials.NewTLS(config), nil
}

type bearer string

func (token bearer) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	return map[string]string{"authorization": "Bearer " + string(token)}, nil
}

// RequireTransportSecurity is false, since plain text is either local or asked for.
func (bearer) RequireTransportSecurity() bool { return false }
