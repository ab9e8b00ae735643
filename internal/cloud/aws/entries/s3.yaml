objects:
  - service: s3
    name: bucket
    settings:
      acl:
      blockPublicAcls:
      blockPublicPolicy:
      blockedEncryptionTypes: {automatic: true}
      bucketKey:
      encryption:
      ignorePublicAcls:
      kmsKey:
      loggingBucket:
      loggingPrefix:
      mfaDelete:
      objectOwnership:
      policy:
      restrictPublicBuckets:
      versioning:
    kinds:
      - kind: Bucket.s3
        provider: upjet
        fields:
          - {setting: acl, from: grant|acl, as: bucketAcl, when: {grant: "*"}}
          - {setting: encryption, from: serverSideEncryptionConfiguration.rule.applyServerSideEncryptionByDefault.sseAlgorithm}
          - {setting: kmsKey, from: serverSideEncryptionConfiguration.rule.applyServerSideEncryptionByDefault.kmsMasterKeyId}
          - {setting: bucketKey, from: serverSideEncryptionConfiguration.rule.bucketKeyEnabled}
        status:
          - {setting: versioning, from: versioning.enabled, values: {true: Enabled, false: Suspended}}
          - {setting: mfaDelete, from: versioning.mfaDelete}
          - {setting: loggingBucket, from: logging.targetBucket}
          - {setting: loggingPrefix, from: logging.targetPrefix}
      - kind: Bucket.s3
        provider: classic
        spec:
          - {setting: acl, from: acl, as: bucketAcl}
          - {setting: policy, from: policy}
          - {setting: tags, from: tagging.tagSet}
          - {setting: blockPublicAcls, from: publicAccessBlockConfiguration.blockPublicAcls, whole: true, when: &blocks {publicAccessBlockConfiguration: "*"}}
          - {setting: blockPublicPolicy, from: publicAccessBlockConfiguration.blockPublicPolicy, whole: true, when: *blocks}
          - {setting: ignorePublicAcls, from: publicAccessBlockConfiguration.ignorePublicAcls, whole: true, when: *blocks}
          - {setting: restrictPublicBuckets, from: publicAccessBlockConfiguration.restrictPublicBuckets, whole: true, when: *blocks}
          - {setting: encryption, from: serverSideEncryptionConfiguration.rules.applyServerSideEncryptionByDefault.sseAlgorithm}
          - {setting: kmsKey, from: serverSideEncryptionConfiguration.rules.applyServerSideEncryptionByDefault.kmsMasterKeyId, whole: true, when: &encrypts {serverSideEncryptionConfiguration: "*"}}
          - {setting: bucketKey, from: serverSideEncryptionConfiguration.rules.bucketKeyEnabled, whole: true, when: *encrypts}
          - {setting: versioning, from: versioningConfiguration.status}
          - &mfaDelete {setting: mfaDelete, from: versioningConfiguration.mfaDelete, values: {Enabled: true, Disabled: false}}
          - {setting: loggingBucket, from: loggingConfiguration.targetBucket}
          - {setting: loggingPrefix, from: loggingConfiguration.targetPrefix}
      - kind: BucketPublicAccessBlock.s3
        provider: upjet
        parent: bucket
        fields: &publicAccess
          - {setting: blockPublicAcls, from: blockPublicAcls, whole: true}
          - {setting: blockPublicPolicy, from: blockPublicPolicy, whole: true}
          - {setting: ignorePublicAcls, from: ignorePublicAcls, whole: true}
          - {setting: restrictPublicBuckets, from: restrictPublicBuckets, whole: true}
      - {kind: BucketPolicy.s3, provider: upjet, parent: bucket, fields: [{setting: policy, from: policy}]}
      - {kind: BucketPolicy.s3, provider: classic, parent: bucketName, spec: [{setting: policy, from: rawPolicy|policy}]}
      - kind: BucketACL.s3
        provider: upjet
        parent: bucket
        spec: [{setting: acl, from: acl|accessControlPolicy, as: bucketAcl}]
        status: [{setting: acl, from: accessControlPolicy|acl, as: bucketAcl}] # acl only echoes the spec
      - {kind: BucketOwnershipControls.s3, provider: upjet, parent: bucket, fields: [{setting: objectOwnership, from: rule.objectOwnership}]}
      - kind: BucketServerSideEncryptionConfiguration.s3
        provider: upjet
        parent: bucket
        fields:
          - {setting: encryption, from: rule.applyServerSideEncryptionByDefault.sseAlgorithm}
          - {setting: kmsKey, from: rule.applyServerSideEncryptionByDefault.kmsMasterKeyId, whole: true}
          - {setting: bucketKey, from: rule.bucketKeyEnabled, whole: true}
          - {setting: blockedEncryptionTypes, from: rule.blockedEncryptionTypes}
      - kind: BucketVersioning.s3
        provider: upjet
        parent: bucket
        fields:
          - {setting: versioning, from: versioningConfiguration.status, values: {Disabled: Suspended}}
          - *mfaDelete
      - kind: BucketLogging.s3
        provider: upjet
        parent: bucket
        fields:
          - {setting: loggingBucket, from: targetBucket}
          - {setting: loggingPrefix, from: targetPrefix, whole: true}
    calls:
      - {name: CreateBucket, target: bucketName, creates: true}
      - {name: DeleteBucket, target: bucketName, deletes: true}
      - name: PutBucketPublicAccessBlock
        api: PutPublicAccessBlock
        target: bucketName
        sets: &putPublicAccess
          - {setting: blockPublicAcls, from: PublicAccessBlockConfiguration.BlockPublicAcls, whole: true}
          - {setting: blockPublicPolicy, from: PublicAccessBlockConfiguration.BlockPublicPolicy, whole: true}
          - {setting: ignorePublicAcls, from: PublicAccessBlockConfiguration.IgnorePublicAcls, whole: true}
          - {setting: restrictPublicBuckets, from: PublicAccessBlockConfiguration.RestrictPublicBuckets, whole: true}
      - name: DeleteBucketPublicAccessBlock
        api: DeletePublicAccessBlock
        target: bucketName
        sets: &deletePublicAccess
          - {setting: blockPublicAcls, absent: true}
          - {setting: blockPublicPolicy, absent: true}
          - {setting: ignorePublicAcls, absent: true}
          - {setting: restrictPublicBuckets, absent: true}
      - {name: PutBucketPolicy, target: bucketName, sets: [{setting: policy, from: bucketPolicy}]}
      - {name: DeleteBucketPolicy, target: bucketName, sets: [{setting: policy, absent: true}]}
      - {name: PutBucketAcl, target: bucketName, sets: [{setting: acl, from: x-amz-acl|AccessControlPolicy|accessControlList, as: bucketAcl}]}
      - {name: PutBucketOwnershipControls, target: bucketName, sets: [{setting: objectOwnership, from: OwnershipControls.Rule.ObjectOwnership}]}
      - {name: DeleteBucketOwnershipControls, target: bucketName, sets: [{setting: objectOwnership, absent: true}]}
      - name: PutBucketEncryption
        target: bucketName
        sets:
          - {setting: encryption, from: ServerSideEncryptionConfiguration.Rule.ApplyServerSideEncryptionByDefault.SSEAlgorithm}
          - {setting: kmsKey, from: ServerSideEncryptionConfiguration.Rule.ApplyServerSideEncryptionByDefault.KMSMasterKeyID, whole: true}
          - {setting: bucketKey, from: ServerSideEncryptionConfiguration.Rule.BucketKeyEnabled, whole: true}
          - {setting: blockedEncryptionTypes, from: ServerSideEncryptionConfiguration.Rule.BlockedEncryptionTypes.EncryptionType}
      - name: DeleteBucketEncryption # leaves the default, since every bucket is encrypted
        target: bucketName
        sets:
          - {setting: encryption, value: AES256}
          - {setting: kmsKey, absent: true}
          - {setting: bucketKey, absent: true}
      - name: PutBucketVersioning
        target: bucketName
        sets:
          - {setting: versioning, from: VersioningConfiguration.Status}
          - *mfaDelete
      - name: PutBucketLogging
        target: bucketName
        sets:
          - {setting: loggingBucket, from: BucketLoggingStatus.LoggingEnabled.TargetBucket, whole: true}
          - {setting: loggingPrefix, from: BucketLoggingStatus.LoggingEnabled.TargetPrefix, whole: true}
      - {name: PutBucketTagging, target: bucketName, sets: [{setting: tags, from: Tagging.TagSet.Tag, whole: true}]}
      - {name: DeleteBucketTagging, target: bucketName, sets: [{setting: tags, absent: true}]}

  - service: s3
    name: account
    settings:
      blockPublicAcls:
      blockPublicPolicy:
      ignorePublicAcls:
      restrictPublicBuckets:
    kinds:
      - {kind: AccountPublicAccessBlock.s3control, provider: upjet, fields: *publicAccess}
    calls:
      - {name: PutAccountPublicAccessBlock, api: PutPublicAccessBlock, target: call.account, sets: *putPublicAccess}
      - {name: DeleteAccountPublicAccessBlock, api: DeletePublicAccessBlock, target: call.account, sets: *deletePublicAccess}
