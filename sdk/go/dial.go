package contentd

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"google.golang.org/grpc"

	"github.com/contentd/contentd/internal/dial"
)

// connect fills in from the environment what options leave out.
func connect(options Options) (_ *grpc.ClientConn, err error) {
	if options.TLS == nil {
		if options.TLS, err = dial.Trusting(os.Getenv("CONTENTD_TLS_CA")); err != nil {
			return nil, fmt.Errorf("CONTENTD_TLS_CA: %w", err)
		}
	}
	return dial.Server(dial.Options{
		Server: cmp.Or(options.Server, strings.TrimSpace(os.Getenv("CONTENTD_SERVER")), dial.DefaultServer),
		Token:  cmp.Or(options.Token, os.Getenv("CONTENTD_TOKEN")),
		TLS:    options.TLS,
	})
}
