package keys

import (
	"context"

	"github.com/contentd/contentd/internal/bucket"
	"github.com/contentd/contentd/internal/fault"
)

// Guard returns b, but refusing every change until the bucket has confirmed this
// node's key. Content under a wrong key would be missed by search and erasure.
func (n *Node) Guard(b bucket.Deleter) bucket.Deleter { return &guard{b, n} }

type guard struct {
	bucket.Deleter
	node *Node
}

func (g *guard) confirmed(ctx context.Context) error {
	if g.node.verified.Load() {
		return nil
	}
	if err := g.node.Sync(ctx); !g.node.verified.Load() {
		// Not wrapped: that the fingerprint was refused says nothing of the caller's object.
		return fault.Unavailable.Errorf("the bucket has not confirmed this node's key: %v", err)
	}
	return nil
}

func (g *guard) Put(ctx context.Context, key string, body []byte) error {
	if err := g.confirmed(ctx); err != nil {
		return err
	}
	return g.Deleter.Put(ctx, key, body)
}

func (g *guard) Delete(ctx context.Context, keys []string) error {
	if err := g.confirmed(ctx); err != nil {
		return err
	}
	return g.Deleter.Delete(ctx, keys)
}

func (g *guard) DeletePrefix(ctx context.Context, prefix string) (int, error) {
	if err := g.confirmed(ctx); err != nil {
		return 0, err
	}
	return g.Deleter.DeletePrefix(ctx, prefix)
}
