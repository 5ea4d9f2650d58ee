package main

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/contentd/contentd/authz"
	"github.com/contentd/contentd/authz/keys"
	"github.com/contentd/contentd/internal/client"
)

const (
	defaultGRPCAddr = "127.0.0.1:4417"
	defaultHTTPAddr = "127.0.0.1:4418"
)

// connection holds the flags of a command that talks to a server.
type connection struct {
	server, token, tokenFile, tenant, reason, caFile string
	keys                                             keys.Files
}

// connectionFlags adds those flags to a command.
func connectionFlags(command *cobra.Command) *connection {
	c, flags := &connection{}, command.Flags()
	flags.StringVar(&c.server, "server", defaultGRPCAddr, "the server's gRPC address: host:port, grpcs://host:port for TLS, or unix:PATH")
	flags.StringVar(&c.token, "token", "", "token to show; without one, the keys in --data-dir are used")
	flags.StringVar(&c.tokenFile, "token-file", "", "file that holds the token")
	flags.StringVar(&c.tenant, "tenant", "", "tenant to act in when using the keys in --data-dir; a token names its own")
	flags.StringVar(&c.reason, "reason", "", "why, for the audit log")
	flags.StringVar(&c.caFile, "tls-ca", "", "PEM file of the authority that signed the server's certificate; turns TLS on")
	dataDirFlag(flags, &c.keys.DataDir, "the server's data directory, for its keys")
	flags.StringVar(&c.keys.Signing, "signing-key-file", "", "the signing keys, if they are not in --data-dir")
	return c
}

// run makes a command's RunE from a function that needs a connection.
func (c *connection) run(do func(command *cobra.Command, args []string, conn *grpc.ClientConn) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		conn, err := c.dial()
		if err != nil {
			return err
		}
		defer func() { _ = conn.Close() }()
		return do(command, args, conn)
	}
}

func (c *connection) dial() (*grpc.ClientConn, error) {
	token, err := c.bearer()
	if err != nil {
		return nil, err
	}
	tlsConfig, err := trusting(c.caFile)
	if err != nil {
		return nil, fmt.Errorf("--tls-ca: %w", err)
	}
	return client.Dial(client.Options{Server: c.server, TLS: tlsConfig, Token: token, Reason: c.reason})
}

// bearer is the token to show, or "" if there is none.
func (c *connection) bearer() (string, error) {
	token := c.token
	if token == "" && c.tokenFile != "" {
		text, err := keys.ReadText(c.tokenFile)
		if err != nil {
			return "", fmt.Errorf("--token-file: %w", err)
		}
		if token = string(text); token == "" {
			return "", fmt.Errorf("--token-file: %s is empty", c.tokenFile)
		}
	}
	if token == "" {
		return authz.LocalToken(c.keys, c.tenant)
	}
	token = strings.TrimPrefix(strings.TrimSpace(token), "Bearer ")
	if strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return "", fmt.Errorf("the token has a space or a character that no token has: check how it was pasted")
	}
	return token, nil
}

// trusting makes a TLS configuration that trusts the authorities in a PEM file. With no file, it is nil.
func trusting(caFile string) (*tls.Config, error) {
	if caFile == "" {
		return nil, nil
	}
	pem, err := os.ReadFile(caFile)
	if err != nil {
		return nil, err
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("%s holds no PEM certificate", caFile)
	}
	return &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}, nil
}

// explain adds what to do about the failures that come from gRPC rather than from contentd.
func explain(failure *status.Status) string {
	switch message := failure.Message(); {
	case failure.Code() == codes.Unavailable && strings.Contains(message, "connection error"):
		return "cannot reach the server; check that it runs, and that --server is its gRPC address, with grpcs:// if it uses TLS: " + message
	case failure.Code() == codes.Unimplemented:
		return "the node at --server does not have the role for this: " + message
	default:
		return message
	}
}
