package authz

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func writeCertificate(t *testing.T, to Transport, name string) {
	public, private, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	template := &x509.Certificate{Subject: pkix.Name{CommonName: name}}
	cert, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	require.NoError(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(to.CertFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert}), 0o600))
	require.NoError(t, os.WriteFile(to.KeyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
}

func TestPlainTextStaysOnThisMachine(t *testing.T) {
	for _, addr := range []string{":0", "0.0.0.0:0", "[::]:0"} {
		_, err := Listen(addr, Transport{})
		require.ErrorContains(t, err, "--mesh", addr)
	}
	_, err := Listen("4417", Transport{})
	require.ErrorContains(t, err, "host:port")
	_, err = Listen("127.0.0.1:0", Transport{CertFile: "cert.pem"})
	require.ErrorContains(t, err, "go together")
}

func TestAStaleSocketIsTakenOverAndALiveOneIsNot(t *testing.T) {
	t.Chdir(t.TempDir()) // a socket's path is short
	first, err := Listen("unix:s", Transport{})
	require.NoError(t, err)
	require.True(t, first.Local)
	_, err = Listen("unix:s", Transport{})
	require.ErrorContains(t, err, "in use")

	first.Listener.(*net.UnixListener).SetUnlinkOnClose(false)
	require.NoError(t, first.Close())
	second, err := Listen("unix:s", Transport{})
	require.NoError(t, err)
	require.NoError(t, second.Close())
}

func TestARenewedCertificateIsServed(t *testing.T) {
	files := Transport{CertFile: filepath.Join(t.TempDir(), "cert.pem"), KeyFile: filepath.Join(t.TempDir(), "key.pem")}
	writeCertificate(t, files, "first")
	l, err := Listen("127.0.0.1:0", files)
	require.NoError(t, err)
	defer func() { require.NoError(t, l.Close()) }()
	served := func() string {
		l.certificate.loaded = time.Now().Add(-2 * certificateRefresh)
		pair, err := l.TLS.GetCertificate(nil)
		require.NoError(t, err)
		return pair.Leaf.Subject.CommonName
	}
	require.NoError(t, os.WriteFile(files.KeyFile, []byte("half written"), 0o600))
	require.Equal(t, "first", served())
	writeCertificate(t, files, "second")
	require.Equal(t, "second", served())
}
