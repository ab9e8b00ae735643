- object: ecr repository
  name: team/app
  request: {repositoryName: team/app}
  cases:
    - key: (exists)
      values: [true, ""]
      kinds: {upjet Repository.ecr: [&scan {imageScanningConfiguration: {scanOnPush: true}}], classic Repository.ecr: [*scan]}
      calls: [{CreateRepository: *scan}, {DeleteRepository: {force: true}}]
    - key: scanOnPush
      values: [true, false]
      kinds: {upjet Repository.ecr: [*scan]}
      calls: [{PutImageScanningConfiguration: *scan}, {PutImageScanningConfiguration: {imageScanningConfiguration: {scanOnPush: false}}}]
    - key: imageTagMutability
      values: ['"IMMUTABLE"', '"MUTABLE"']
      kinds: {upjet Repository.ecr: [&fixed {imageTagMutability: IMMUTABLE}], classic Repository.ecr: [*fixed]}
      calls: [{PutImageTagMutability: *fixed}, {PutImageTagMutability: {imageTagMutability: MUTABLE}}]
    - key: policy
      values: &shared ['{"Statement":{"Effect":"Allow","Principal":{"AWS":"444455556666"}}}', ""]
      kinds:
        upjet RepositoryPolicy.ecr: [&policy {policy: &text '{"Statement":[{"Effect":"Allow","Principal":{"AWS":["arn:aws:iam::444455556666:root"]}}]}'}]
        classic RepositoryPolicy.ecr: [{policy: {statements: [{effect: Allow, principal: {awsPrincipals: [{awsAccountId: "444455556666"}]}}]}}]
      calls: [{SetRepositoryPolicy: {policyText: *text}}, {DeleteRepositoryPolicy: {}}]

- object: secretsmanager secret
  name: arn:aws:secretsmanager:eu-west-1:111122223333:secret:prod/db-AbCdEf
  request: {secretId: prod/db}
  cases:
    - key: (exists)
      values: [true, ""]
      kinds: {upjet Secret.secretsmanager: [&key {kmsKeyId: alias/a}], classic Secret.secretsmanager: [{externalName: prod/db, kmsKeyID: alias/a}]}
      calls: [{CreateSecret: {secretId: null, name: prod/db, kmsKeyId: alias/a}, RestoreSecret: {}}, {DeleteSecret: {}}]
    - key: kmsKey
      values: &keys ['"alias/a"', ""]
      kinds: {upjet Secret.secretsmanager: [*key]}
      calls: [{UpdateSecret: *key}, {UpdateSecret: {kmsKeyId: ""}}]
    - key: policy
      values: *shared
      kinds:
        upjet SecretPolicy.secretsmanager: [*policy]
        upjet Secret.secretsmanager status: [*policy, {name: prod/db, policy: ""}]
        classic Secret.secretsmanager: [{resourcePolicy: *text}]
      calls: [{PutResourcePolicy: {resourcePolicy: *text}}, {DeleteResourcePolicy: {}}]
    - key: value
      values: ["?", "?"]
      kinds: {classic Secret.secretsmanager undeclared: [{}]}
      calls: [{}, {PutSecretValue: {}}]

- object: dynamodb table
  name: orders
  request: {tableName: orders}
  cases:
    - key: (exists)
      values: [true, ""]
      kinds: {upjet Table.dynamodb: [{}]}
      calls: [{CreateTable: {}}, {DeleteTable: {}}]
    - key: deletionProtection
      values: [true, false]
      kinds:
        upjet Table.dynamodb:
          - {deletionProtectionEnabled: true, serverSideEncryption: {enabled: true, kmsKeyArn: "arn:key"}, readCapacity: 5, writeCapacity: 2, streamEnabled: true, streamViewType: KEYS_ONLY}
        classic Table.dynamodb:
          - <<: &table
              deletionProtectionEnabled: true
              provisionedThroughput: {readCapacityUnits: 5, writeCapacityUnits: 2}
              streamSpecification: {streamEnabled: true, streamViewType: KEYS_ONLY}
            sseSpecification: {enabled: true, kmsMasterKeyID: "arn:key"}
      calls:
        - UpdateTable: &update {<<: *table, sSESpecification: {enabled: true, kMSMasterKeyId: "arn:key"}}
          CreateTable: *update
        - UpdateTable: {deletionProtectionEnabled: false}
    - key: pointInTimeRecovery
      values: [true, false]
      kinds: {upjet Table.dynamodb: [{pointInTimeRecovery: {enabled: true}}], classic Table.dynamodb: [&recovery {pointInTimeRecoveryEnabled: true}]}
      calls:
        - UpdateContinuousBackups: {pointInTimeRecoverySpecification: *recovery}
        - UpdateContinuousBackups: {pointInTimeRecoverySpecification: {pointInTimeRecoveryEnabled: false}}
    - key: policy
      values: *shared
      kinds: {upjet ResourcePolicy.dynamodb: [&attached {resourceArn: &arn "arn:aws:dynamodb:eu-west-1:111122223333:table/orders", policy: *text}]}
      calls: [{PutResourcePolicy: *attached}, {DeleteResourcePolicy: {resourceArn: *arn}}]
