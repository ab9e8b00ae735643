package feed

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

// maxResumes is how often one download may break. The SDK retries a request, but not its body.
const maxResumes = 3

// A resumingBody is an object's content, which it fetches on from where a connection broke.
type resumingBody struct {
	io.ReadCloser
	// rest fetches the same version of the object from an offset on.
	rest    func(offset int64) (io.ReadCloser, error)
	offset  int64
	resumes int
}

// open begins to download an object of any size.
func (o *objects) open(ctx context.Context, file object) (io.ReadCloser, error) {
	query := s3.GetObjectInput{Bucket: &file.bucket, Key: &file.key}
	get := func() (body io.ReadCloser, err error) {
		err = o.call(ctx, file.bucket, func(inRegion func(*s3.Options)) error {
			got, err := o.client.GetObject(ctx, &query, inRegion)
			if err == nil {
				body, query.IfMatch = got.Body, got.ETag
			}
			return err
		})
		if err != nil {
			return nil, explain(err, readPermission)
		}
		return body, nil
	}
	body, err := get()
	if err != nil {
		return nil, err
	}
	return &resumingBody{ReadCloser: body, rest: func(offset int64) (io.ReadCloser, error) {
		query.Range = aws.String(fmt.Sprintf("bytes=%d-", offset))
		return get()
	}}, nil
}

func (b *resumingBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.offset += int64(n)
	switch {
	case err == nil || errors.Is(err, io.EOF):
		return n, err
	case b.resumes == maxResumes:
		return n, fmt.Errorf("the download keeps breaking off: %w; check the network", err)
	}
	b.resumes++
	rest, err := b.rest(b.offset)
	if err != nil {
		return n, err
	}
	b.Close()
	b.ReadCloser = rest
	return n, nil
}
