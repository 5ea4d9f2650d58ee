// Package layout names everything in the bucket. No key is another's
// directory, which some S3 servers cannot list, and every prefix ends in "/".
package layout

import (
	"regexp"

	"github.com/contentd/contentd/internal/fault"
	"github.com/contentd/contentd/internal/ref"
)

// DefaultTenant is the tenant unless a token names another.
const DefaultTenant = "default"

// System holds what belongs to no tenant. Its dot keeps it from being one's name.
const System = "contentd.sys/"

// The prefixes under System.
const (
	Journal  = System + "journal/v1/"
	Policies = System + "policies/"
	Keys     = System + "keys/"
	Checks   = System + "check/"
	Audit    = System + "audit/v1/"
)

var tenantName = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,62}$`)

// CheckTenant says why name cannot be a tenant, if it cannot.
func CheckTenant(name string) error {
	if !tenantName.MatchString(name) {
		return fault.Invalid.Errorf("a tenant name is 1 to 63 lower-case letters, digits, - and _, and starts with a letter or digit")
	}
	return nil
}

// Traces is the prefix of all of a tenant's segments.
func Traces(tenant string) string { return tenant + "/traces/" }

// Trace is the prefix of one trace's segments.
func Trace(tenant string, id ref.TraceID) string { return Traces(tenant) + id.String() + "/" }

// Segment is the key of one segment.
func Segment(tenant string, id ref.TraceID, name string) string { return Trace(tenant, id) + name }
