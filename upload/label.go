package upload

import (
	"strings"

	"github.com/contentd/contentd/internal/codec/wire"
	"github.com/contentd/contentd/internal/genai"
	"github.com/contentd/contentd/redact"
	"github.com/contentd/contentd/upload/internal/parts"
)

// A labeler remembers this many strings, each of at most this length.
const (
	maxRemembered       = 4096
	maxRememberedLength = 256
	maxMisses           = 64
)

// labeler redacts every string that is not content: keys, values, names and
// messages. Nearly all of them repeat, so it remembers its answers. It belongs
// to one tenant, and is not safe for concurrent use.
type labeler struct {
	tenant   *tenant
	table    *genai.Table
	redactor *redact.Redactor
	keys     map[string]*labelKey
	count    int
}

// labelKey is what is known of an attribute key.
type labelKey struct {
	genai.Key
	raw, clean string
	values     map[string]label
	// misses counts new values in a row. A key whose values never repeat is not worth remembering.
	misses int
}

// label is a redacted value.
type label struct {
	clean string
	// subject is the keyed hash of a user or conversation id as sent.
	subject string
}

func newLabeler(t *tenant, table *genai.Table) *labeler {
	return &labeler{tenant: t, table: table, redactor: t.rules.Redactor(t.keys.Pseudonym, redact.Options{}), keys: map[string]*labelKey{}}
}

func (l *labeler) key(raw string) *labelKey {
	if k := l.keys[raw]; k != nil {
		return k
	}
	raw = strings.Clone(raw)
	k := &labelKey{Key: l.table.Lookup(raw), raw: raw, clean: raw}
	if l.table.Role(raw) == genai.Unknown {
		k.clean = l.settle(l.redactor.Redact(wire.Bytes(raw)))
	}
	if l.remember(raw, k.clean) {
		l.keys[raw] = k
	}
	return k
}

// text redacts a string that has no key, such as a span's name.
func (l *labeler) text(raw string) string { return l.value(l.key(""), raw).clean }

func (l *labeler) value(k *labelKey, raw string) label {
	if v, ok := k.values[raw]; ok || raw == "" {
		k.misses = 0
		return v
	}
	k.misses++
	var v label
	switch {
	case k.raw == "":
		v.clean = l.settle(l.redactor.Redact(wire.Bytes(raw)))
	case k.Infrastructure:
		v.clean = l.settle(l.redactor.RedactSecrets(k.raw, wire.Bytes(raw)))
	default:
		v.clean = l.settle(l.redactor.RedactValue(k.raw, wire.Bytes(raw)))
	}
	if k.Role == genai.User {
		v.subject = l.tenant.keys.User(raw)
	} else if k.Role == genai.Conversation {
		v.subject = l.tenant.keys.Conversation(raw)
	}
	if k.misses <= maxMisses && l.remember(raw, v.clean) {
		unchanged := v.clean == raw
		if raw = strings.Clone(raw); unchanged {
			v.clean = raw
		}
		if k.values == nil {
			k.values = map[string]label{}
		}
		k.values[raw] = v
	}
	return v
}

// hidesAnyValue reports whether a key has its value redacted whatever that is, as a password's does.
func (l *labeler) hidesAnyValue(key string) bool {
	const opaque = "zq7xk2mv9pl4wr8ty3nb6cd1"
	return l.value(l.key(key), opaque).clean != l.text(opaque)
}

// settle fails closed, and makes the text fit for a protobuf string.
func (l *labeler) settle(redacted []byte, _ redact.Report, err error) string {
	if err != nil {
		l.tenant.withheld(err)
		return parts.Withheld
	}
	return strings.ToValidUTF8(wire.String(redacted), "\uFFFD")
}

// remember says whether to keep an answer, and makes room for it.
func (l *labeler) remember(raw, clean string) bool {
	if len(raw) > maxRememberedLength || clean == parts.Withheld {
		return false
	}
	if l.count++; l.count > maxRemembered {
		clear(l.keys)
		l.count = 0
	}
	return true
}
