package s3

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/segno-flow/segno/internal/blob"
)

// Sweep implements [protocol.DataBackend].
func (b *Bucket) Sweep(ctx context.Context, idleSince time.Time) error {
	err := errors.Join(
		b.sweepUploads(ctx, b.incoming(), idleSince),
		b.sweepUploads(ctx, b.prefix+blob.Files+"/", idleSince), // a copy is a multipart upload too
		b.sweepObjects(ctx, idleSince))
	if err != nil {
		return fmt.Errorf("sweep s3://%s/%s: %w", b.name, b.prefix, err)
	}
	return nil
}

func (b *Bucket) sweepUploads(ctx context.Context, prefix string, idleSince time.Time) (err error) {
	for found := range b.api.ListIncompleteUploads(ctx, b.name, prefix, true) {
		if found.Err != nil {
			return errors.Join(err, found.Err)
		}
		up := upload{found.Key, found.UploadID}
		written, failed := b.lastWritten(ctx, up, found.Initiated)
		if failed == nil && written.Before(idleSince) {
			failed = b.abort(ctx, up)
		}
		if minio.ToErrorResponse(failed).Code != minio.NoSuchUpload { // it has just ended
			err = errors.Join(err, failed)
		}
	}
	return err
}

// lastWritten takes an upload with no time at all for a new one, since some servers don't say when one began.
func (b *Bucket) lastWritten(ctx context.Context, up upload, last time.Time) (time.Time, error) {
	for page := (minio.ListObjectPartsResult{IsTruncated: true}); page.IsTruncated; {
		var err error
		if page, err = b.api.ListObjectParts(ctx, b.name, up.key, up.id, page.NextPartNumberMarker, 0); err != nil {
			return last, err
		}
		for _, p := range page.ObjectParts {
			if p.LastModified.After(last) {
				last = p.LastModified
			}
		}
	}
	if last.IsZero() {
		return time.Now(), nil
	}
	return last, nil
}

func (b *Bucket) sweepObjects(ctx context.Context, idleSince time.Time) (err error) {
	for object := range b.api.ListObjectsIter(ctx, b.name, minio.ListObjectsOptions{Prefix: b.incoming(), Recursive: true}) {
		if object.Err != nil {
			return errors.Join(err, object.Err)
		}
		if object.LastModified.Before(idleSince) {
			err = errors.Join(err, b.remove(ctx, object.Key))
		}
	}
	return err
}

func (b *Bucket) abort(ctx context.Context, up upload) error {
	return b.api.AbortMultipartUpload(ctx, b.name, up.key, up.id)
}

func (b *Bucket) remove(ctx context.Context, key string) error {
	return b.api.RemoveObject(ctx, b.name, key, minio.RemoveObjectOptions{})
}
