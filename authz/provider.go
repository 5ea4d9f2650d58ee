package authz

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"strings"
	"time"

	"github.com/MicahParks/keyfunc/v3"
	"github.com/golang-jwt/jwt/v5"
	"golang.org/x/time/rate"

	"github.com/contentd/contentd/internal/fault"
	"github.com/contentd/contentd/internal/format/layout"
)

const (
	providerLeeway  = 30 * time.Second
	providerTimeout = 5 * time.Second
	// A key that the provider withdraws ends its tokens within the sum of these.
	providerRefresh = 5 * time.Minute
	providerVerdict = time.Minute
)

// Provider is an identity provider whose tokens are accepted. A claim's name may
// be a path, such as realm_access.roles.
type Provider struct {
	Issuer   string `yaml:"issuer"`
	Audience string `yaml:"audience"`
	JWKSURL  string `yaml:"jwks_url"`
	// SubjectClaim names the caller in the audit log. The default is sub.
	SubjectClaim string `yaml:"subject_claim"`
	// TenantClaim holds the tenant. Without it, every token is for Tenant, or the default one.
	TenantClaim string `yaml:"tenant_claim"`
	Tenant      string `yaml:"tenant"`
	// ScopesClaim holds a list, or words, that Scopes maps. The default is scope.
	ScopesClaim string `yaml:"scopes_claim"`
	// Scopes maps a group or role to contentd's scopes. Others grant nothing: a
	// provider's own "admin" is not contentd's.
	Scopes map[string][]string `yaml:"scopes"`
}

type provider struct {
	Provider
	grants map[string]Scopes
	keys   keyfunc.Keyfunc
	parser *jwt.Parser
}

// check refuses what would turn one of the parser's checks off.
func (p Provider) check() error {
	jwks, err := url.Parse(p.JWKSURL)
	switch {
	case p.Issuer == "" || p.Issuer == Issuer:
		return errors.New("issuer must be the provider's iss claim")
	case p.Audience == "":
		return errors.New("audience is required, or tokens meant for other services would be accepted")
	case err != nil || jwks.Host == "" || jwks.Scheme != "https" && (jwks.Scheme != "http" || !isLoopback(jwks.Hostname())):
		return errors.New("jwks_url must be an https URL, or http on loopback")
	case len(p.Scopes) == 0:
		return errors.New("scopes must map at least one of the provider's groups or roles, such as `oncall: [read]`")
	case p.Tenant != "" && p.TenantClaim != "":
		return errors.New("give tenant or tenant_claim, not both")
	}
	return layout.CheckTenant(cmp.Or(p.Tenant, layout.DefaultTenant))
}

func newProvider(ctx context.Context, settings Provider) (*provider, error) {
	err := settings.check()
	if err != nil {
		return nil, err
	}
	p := &provider{Provider: settings, grants: map[string]Scopes{}, parser: jwt.NewParser(
		jwt.WithValidMethods([]string{"RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA"}),
		jwt.WithIssuer(settings.Issuer), jwt.WithAudience(settings.Audience), jwt.WithExpirationRequired(), jwt.WithLeeway(providerLeeway),
	)}
	for value, names := range settings.Scopes {
		if p.grants[value], err = ParseScopes(strings.Join(names, ",")); err != nil {
			return nil, fmt.Errorf("scopes.%s: %w", value, err)
		}
	}
	p.keys, err = keyfunc.NewDefaultOverrideCtx(ctx, []string{settings.JWKSURL}, keyfunc.Override{
		HTTPTimeout: providerTimeout, RefreshInterval: providerRefresh,
		// An unknown key id refreshes at once or not at all: the gap is longer than the wait.
		RefreshUnknownKID: rate.NewLimiter(rate.Every(2*providerTimeout), 1), RateLimitWaitMax: providerTimeout / 2,
		RefreshErrorHandlerFunc: func(string) func(context.Context, error) {
			return func(_ context.Context, err error) {
				slog.Warn("cannot fetch an identity provider's keys", "issuer", settings.Issuer, "error", err)
			}
		},
	})
	return p, err
}

func (p *provider) hasKeys(ctx context.Context) bool {
	all, _ := p.keys.Storage().KeyReadAll(ctx)
	return len(all) > 0
}

func (p *provider) verify(ctx context.Context, token string) (*verdict, error) {
	c := jwt.MapClaims{}
	if _, err := p.parser.ParseWithClaims(token, c, p.keys.KeyfuncCtx(ctx)); err != nil {
		if errors.Is(err, jwt.ErrTokenUnverifiable) && !p.hasKeys(ctx) {
			return nil, fault.Unavailable.Errorf("the keys of %s could not be fetched", p.Issuer)
		}
		return nil, err
	}
	who := Principal{Issuer: p.Issuer, Tenant: cmp.Or(p.Tenant, layout.DefaultTenant)}
	who.TokenID, _ = c["jti"].(string)
	subjectClaim := cmp.Or(p.SubjectClaim, "sub")
	if who.Subject, _ = lookup(c, subjectClaim).(string); who.Subject == "" {
		return nil, fmt.Errorf("it has no %s claim to name the caller", subjectClaim)
	}
	if p.TenantClaim != "" {
		who.Tenant, _ = lookup(c, p.TenantClaim).(string)
		if err := layout.CheckTenant(who.Tenant); err != nil {
			return nil, fmt.Errorf("its %s claim names no tenant: %w", p.TenantClaim, err)
		}
	}
	for _, value := range words(lookup(c, cmp.Or(p.ScopesClaim, "scope"))) {
		who.Scopes |= p.grants[value]
	}
	v := &verdict{principal: who, until: time.Now().Add(providerVerdict)}
	if expires, _ := c.GetExpirationTime(); expires.Before(v.until) {
		v.until = expires.Time
	}
	return v, nil
}

// lookup tries the whole name first, since some claims are URLs.
func lookup(claims map[string]any, name string) any {
	if value, ok := claims[name]; ok {
		return value
	}
	outer, rest, _ := strings.Cut(name, ".")
	if inner, ok := claims[outer].(map[string]any); ok {
		return lookup(inner, rest)
	}
	return nil
}

func words(claim any) []string {
	if text, ok := claim.(string); ok {
		return strings.Fields(text)
	}
	var all []string
	list, _ := claim.([]any)
	for _, item := range list {
		if text, ok := item.(string); ok {
			all = append(all, text)
		}
	}
	return all
}

// Providers reports, for each issuer, whether its keys have been fetched.
func (a *Authenticator) Providers(ctx context.Context) map[string]bool {
	ready := make(map[string]bool, len(a.providers))
	for issuer, p := range a.providers {
		ready[issuer] = p.hasKeys(ctx)
	}
	return ready
}
