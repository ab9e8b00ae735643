objects:
  - service: s3
    name: bucket
    settings:
      blockPublicAcls:
      blockPublicPolicy:
      ignorePublicAcls:
      restrictPublicBuckets:
      policy:
      versioning:
    kinds:
      - kind: Bucket.s3
        provider: upjet
        status:
          - {setting: versioning, from: versioning.enabled, values: {true: Enabled, false: Suspended}}
      - kind: BucketPublicAccessBlock.s3
        parent: bucket
        fields:
          - {setting: blockPublicAcls, from: blockPublicAcls, whole: true}
          - {setting: blockPublicPolicy, from: blockPublicPolicy, whole: true}
          - {setting: ignorePublicAcls, from: ignorePublicAcls, whole: true}
          - {setting: restrictPublicBuckets, from: restrictPublicBuckets, whole: true}
      - kind: BucketPolicy.s3
        provider: upjet
        parent: bucket
        fields:
          - {setting: policy, from: policy}
      - kind: BucketVersioning.s3
        parent: bucket
        fields:
          - {setting: versioning, from: versioningConfiguration.status}
    calls:
      - name: PutBucketPublicAccessBlock
        api: PutPublicAccessBlock
        target: bucketName
        sets:
          - {setting: blockPublicAcls, from: PublicAccessBlockConfiguration.BlockPublicAcls, whole: true}
          - {setting: blockPublicPolicy, from: PublicAccessBlockConfiguration.BlockPublicPolicy, whole: true}
          - {setting: ignorePublicAcls, from: PublicAccessBlockConfiguration.IgnorePublicAcls, whole: true}
          - {setting: restrictPublicBuckets, from: PublicAccessBlockConfiguration.RestrictPublicBuckets, whole: true}
      - name: DeleteBucketPublicAccessBlock
        api: DeletePublicAccessBlock
        target: bucketName
        sets:
          - {setting: blockPublicAcls, absent: true}
          - {setting: blockPublicPolicy, absent: true}
          - {setting: ignorePublicAcls, absent: true}
          - {setting: restrictPublicBuckets, absent: true}
      - {name: PutBucketPolicy, target: bucketName, sets: [{setting: policy, from: bucketPolicy}]}
      - {name: DeleteBucketPolicy, target: bucketName, sets: [{setting: policy, absent: true}]}
      - {name: PutBucketVersioning, target: bucketName, sets: [{setting: versioning, from: VersioningConfiguration.Status}]}
      - {name: PutBucketTagging, target: bucketName, sets: [{setting: tags, from: Tagging.TagSet.Tag, whole: true}]}
      - {name: DeleteBucketTagging, target: bucketName, sets: [{setting: tags, absent: true}]}
      - {name: DeleteBucket, target: bucketName, deletes: true}
