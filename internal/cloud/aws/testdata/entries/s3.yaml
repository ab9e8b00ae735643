- object: s3 bucket
  name: invoices
  request: {bucketName: invoices, Host: invoices.s3.eu-west-1.amazonaws.com}
  cases:
    - key: (exists)
      values: [true, ""]
      kinds: {upjet Bucket.s3: [{}], classic Bucket.s3: [{}]}
      calls: [{CreateBucket: {}}, {DeleteBucket: {}}]
    - key: blockPublicAcls
      values: [true, ""]
      kinds:
        upjet BucketPublicAccessBlock.s3: [&block {blockPublicAcls: true, blockPublicPolicy: true, restrictPublicBuckets: true}, {}]
        classic Bucket.s3: [{publicAccessBlockConfiguration: *block}, {publicAccessBlockConfiguration: {blockPublicAcls: false}}]
      calls:
        - PutBucketPublicAccessBlock: &putBlock {PublicAccessBlockConfiguration: {xmlns: x, BlockPublicAcls: true, BlockPublicPolicy: true, IgnorePublicAcls: false, RestrictPublicBuckets: true}}
        - {DeleteBucketPublicAccessBlock: {}, PutBucketPublicAccessBlock: {PublicAccessBlockConfiguration: {BlockPublicPolicy: false}}}
    - key: policy
      values: ['{"Statement":{"Action":"s3:*","Condition":{"Bool":{"aws:SecureTransport":false}},"Effect":"Deny","Principal":{"AWS":"*"}}}', ""]
      kinds:
        upjet BucketPolicy.s3: [{policy: &text '{"Version":"2012-10-17","Statement":[{"Effect":"Deny","Principal":"*","Action":["s3:*"],"Condition":{"Bool":{"aws:SecureTransport":"false"}}}]}'}]
        upjet Bucket.s3 status: [{policy: *text}, {id: invoices, policy: ""}]
        classic BucketPolicy.s3: [{rawPolicy: *text}]
        classic Bucket.s3:
          - policy:
              version: "2012-10-17"
              statements: [{effect: Deny, principal: {allowAnon: true}, action: ["s3:*"], condition: [{operatorKey: Bool, conditions: [{key: "aws:SecureTransport", booleanValue: false}]}]}]
      calls:
        - PutBucketPolicy: {policy: "", bucketPolicy: {Statement: [{Sid: "", Effect: Deny, Principal: "*", Action: "s3:*", Condition: {Bool: {"aws:SecureTransport": "false"}}}]}}
        - DeleteBucketPolicy: {policy: ""}
    - key: acl
      values: ['"private"', '"AllUsers READ"']
      kinds:
        upjet BucketACL.s3:
          - {acl: private}
          - accessControlPolicy:
              owner: {id: 79a5}
              grant: [{grantee: {id: 79a5, type: CanonicalUser}, permission: FULL_CONTROL}, {grantee: {uri: &all "http://acs.amazonaws.com/groups/global/AllUsers"}, permission: READ}]
        upjet Bucket.s3 status: [{grant: [&owner {id: 79a5, uri: "", permissions: [FULL_CONTROL]}]}, {grant: [*owner, {id: "", uri: *all, permissions: [READ]}]}]
        classic Bucket.s3: [{acl: private}, {acl: public-read}]
      calls:
        - PutBucketAcl: {acl: "", AccessControlPolicy: {Owner: {ID: 79a5}, AccessControlList: {Grant: {Grantee: {"xsi:type": CanonicalUser, ID: 79a5}, Permission: FULL_CONTROL}}}}
        - PutBucketAcl: {acl: "", x-amz-acl: [public-read]}
    - key: objectOwnership
      values: ['"BucketOwnerEnforced"', ""]
      kinds:
        upjet BucketOwnershipControls.s3: [{rule: {objectOwnership: BucketOwnerEnforced}}]
        classic Bucket.s3: [{objectOwnership: BucketOwnerEnforced}]
      calls: [{PutBucketOwnershipControls: {OwnershipControls: {Rule: {ObjectOwnership: BucketOwnerEnforced}}}}, {DeleteBucketOwnershipControls: {}}]
    - key: encryption
      values: ['"aws:kms"', '"AES256"']
      kinds:
        upjet BucketServerSideEncryptionConfiguration.s3:
          - rule: [&kms {applyServerSideEncryptionByDefault: {sseAlgorithm: "aws:kms", kmsMasterKeyId: alias/data}, bucketKeyEnabled: true, blockedEncryptionTypes: [SSE-C]}]
          - rule: [&aes {applyServerSideEncryptionByDefault: {sseAlgorithm: AES256}}]
        upjet Bucket.s3 status: [{serverSideEncryptionConfiguration: {rule: *kms}}, {serverSideEncryptionConfiguration: {rule: *aes}}]
        classic Bucket.s3: [{serverSideEncryptionConfiguration: {rules: [*kms]}}, {serverSideEncryptionConfiguration: {rules: [*aes]}}]
      calls:
        - PutBucketEncryption:
            ServerSideEncryptionConfiguration:
              Rule: {ApplyServerSideEncryptionByDefault: {SSEAlgorithm: "aws:kms", KMSMasterKeyID: alias/data}, BucketKeyEnabled: true, BlockedEncryptionTypes: {EncryptionType: SSE-C}}
        - DeleteBucketEncryption: {}
          PutBucketEncryption: {ServerSideEncryptionConfiguration: {Rule: {ApplyServerSideEncryptionByDefault: {SSEAlgorithm: AES256}, BucketKeyEnabled: false}}}
    - key: versioning
      values: ['"Enabled"', '"Suspended"']
      kinds:
        upjet BucketVersioning.s3: [&versioned {versioningConfiguration: {status: Enabled, mfaDelete: Disabled}}, {versioningConfiguration: {status: Disabled}}]
        upjet Bucket.s3 status: [{versioning: {enabled: true, mfaDelete: false}}, {versioning: {enabled: false}}]
        classic Bucket.s3: [*versioned]
      calls:
        - PutBucketVersioning: {VersioningConfiguration: {Status: Enabled, MfaDelete: Disabled}}
        - PutBucketVersioning: {VersioningConfiguration: {Status: Suspended}}
    - key: loggingBucket
      values: ['"logs"', ""]
      kinds:
        upjet BucketLogging.s3: [&logging {targetBucket: logs, targetPrefix: invoices/}]
        upjet Bucket.s3 status: [{logging: *logging}, {id: invoices}]
        classic Bucket.s3: [{loggingConfiguration: *logging}]
      calls:
        - PutBucketLogging: {BucketLoggingStatus: {LoggingEnabled: {TargetBucket: logs, TargetPrefix: invoices/}}}
        - PutBucketLogging: {BucketLoggingStatus: {xmlns: x}}
    - key: tags[data]
      values: ['"secret"', ""]
      kinds:
        upjet Bucket.s3: [{tags: {data: secret}}]
        classic Bucket.s3: [{tagging: {tagSet: [{key: data, value: secret}]}}]
      calls: [{PutBucketTagging: {Tagging: {TagSet: {Tag: {Key: data, Value: secret}}}}}, {DeleteBucketTagging: {}, PutBucketTagging: {Tagging: {TagSet: {Tag: {Key: a, Value: b}}}}}]

- object: s3 account
  name: "111122223333"
  cases:
    - key: blockPublicPolicy
      values: [true, ""]
      kinds: {upjet AccountPublicAccessBlock.s3control: [*block, {}]}
      calls: [{PutAccountPublicAccessBlock: *putBlock}, {DeleteAccountPublicAccessBlock: {}}]
