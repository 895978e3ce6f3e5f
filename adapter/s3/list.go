package s3

import (
	"context"
	"fmt"
	"path"

	"github.com/minio/minio-go/v7"

	"github.com/segno-flow/segno/internal/blob"
	"github.com/segno-flow/segno/protocol"
)

// List implements [protocol.DataBackend].
func (b *Bucket) List(ctx context.Context, each func(protocol.DataRef) error) error {
	for object := range b.api.ListObjectsIter(ctx, b.name, minio.ListObjectsOptions{Prefix: b.prefix + blob.Files + "/", Recursive: true}) {
		if object.Err != nil {
			return fmt.Errorf("list s3://%s/%s: %w", b.name, b.prefix, object.Err)
		}
		if ref, isFile := blob.ParseName(path.Base(object.Key)); isFile {
			if err := each(ref); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}

// Delete implements [protocol.DataBackend].
func (b *Bucket) Delete(ctx context.Context, ref protocol.DataRef) error {
	if err := b.remove(ctx, b.key(ref)); err != nil {
		return fmt.Errorf("delete s3://%s/%s: %w", b.name, b.key(ref), err)
	}
	return nil
}
