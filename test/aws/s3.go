package aws

import (
	"maps"
	"slices"
)

// A Bucket is an S3 bucket.
type Bucket struct {
	Tags  map[string]string
	Block *PublicAccessBlock
}

// A PublicAccessBlock is a bucket's guard against being made public. Its zero value blocks nothing.
type PublicAccessBlock struct {
	BlockPublicAcls, BlockPublicPolicy, IgnorePublicAcls, RestrictPublicBuckets bool
}

// BucketARN returns a bucket's ARN, which names no account.
func BucketARN(name string) string { return "arn:aws:s3:::" + name }

// s3Request adds to the parameters what S3 takes from the URL.
func s3Request(name, bucket string, parameters object) request {
	parameters["bucketName"], parameters["Host"] = bucket, bucket+".s3."+Region+".amazonaws.com"
	return request{service: "s3", name: name, target: bucket, parameters: parameters}
}

// CreateBucket makes an empty bucket.
func (s Session) CreateBucket(name string) error {
	r := s3Request("CreateBucket", name, object{"CreateBucketConfiguration": object{"LocationConstraint": Region}})
	return s.cloud.buckets.create(s, r, Bucket{})
}

// GetBucket reads a bucket.
func (s Session) GetBucket(name string) (Bucket, error) {
	return s.cloud.buckets.get(s, s3Request("GetBucketTagging", name, object{"tagging": ""}))
}

// DeleteBucket deletes a bucket.
func (s Session) DeleteBucket(name string) error {
	return s.cloud.buckets.remove(s, s3Request("DeleteBucket", name, object{}))
}

// PutBucketTagging replaces all of a bucket's tags.
func (s Session) PutBucketTagging(name string, tags map[string]string) error {
	var list []object
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		list = append(list, object{"Key": key, "Value": tags[key]})
	}
	set := object{"Tag": list}
	if len(list) == 1 { // The record is made from XML, where one element is no list.
		set["Tag"] = list[0]
	}
	r := s3Request("PutBucketTagging", name, object{"tagging": "", "Tagging": object{"TagSet": set}})
	return s.cloud.buckets.change(s, r, func(b *Bucket) error {
		b.Tags = maps.Clone(tags)
		return nil
	})
}

// PutPublicAccessBlock replaces a bucket's block.
func (s Session) PutPublicAccessBlock(name string, block PublicAccessBlock) error {
	r := s3Request("PutBucketPublicAccessBlock",
		name, object{"publicAccessBlock": "", "PublicAccessBlockConfiguration": block})
	return s.cloud.buckets.change(s, r, func(b *Bucket) error {
		b.Block = &block
		return nil
	})
}

// GetPublicAccessBlock reads a bucket's block.
func (s Session) GetPublicAccessBlock(name string) (block PublicAccessBlock, err error) {
	r := s3Request("GetBucketPublicAccessBlock", name, object{"publicAccessBlock": ""})
	r.read = true
	err = s.cloud.buckets.change(s, r, func(b *Bucket) error {
		if b.Block == nil {
			return ErrNotFound
		}
		block = *b.Block
		return nil
	})
	return block, err
}

// DeletePublicAccessBlock removes a bucket's block.
func (s Session) DeletePublicAccessBlock(name string) error {
	r := s3Request("DeleteBucketPublicAccessBlock", name, object{"publicAccessBlock": ""})
	return s.cloud.buckets.change(s, r, func(b *Bucket) error {
		b.Block = nil
		return nil
	})
}
