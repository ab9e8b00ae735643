objects:
  - service: dynamodb
    name: table
    settings:
      deletionProtection:
      kmsEncryption:
      kmsKey: {automatic: true} # AWS chooses one if none is named
      pointInTimeRecovery:
      policy:
      readCapacity: {automatic: true}
      streamEnabled: {automatic: true} # a replica turns it on
      streamViewType: {automatic: true}
      writeCapacity: {automatic: true}
    kinds:
      - kind: Table.dynamodb
        provider: upjet
        fields:
          - &protection {setting: deletionProtection, from: deletionProtectionEnabled}
          - {setting: kmsEncryption, from: serverSideEncryption.enabled}
          - {setting: kmsKey, from: serverSideEncryption.kmsKeyArn}
          - {setting: pointInTimeRecovery, from: pointInTimeRecovery.enabled}
      - kind: Table.dynamodb
        provider: classic
        fields: [{setting: pointInTimeRecovery, from: pointInTimeRecoveryEnabled}]
        spec: &table
          - *protection
          - {setting: kmsEncryption, from: sseSpecification.enabled}
          - {setting: kmsKey, from: sseSpecification.kmsMasterKeyID}
          - {setting: readCapacity, from: provisionedThroughput.readCapacityUnits}
          - {setting: writeCapacity, from: provisionedThroughput.writeCapacityUnits}
          - {setting: streamEnabled, from: streamSpecification.streamEnabled}
          - {setting: streamViewType, from: streamSpecification.streamViewType}
      - {kind: ResourcePolicy.dynamodb, provider: upjet, parent: resourceArn, fields: &policy [{setting: policy, from: policy}]}
    calls:
      - {name: CreateTable, target: tableName, creates: true, sets: *table}
      - {name: DeleteTable, target: tableName, deletes: true}
      - {name: UpdateTable, target: tableName, byName: true, ignore: [attributeDefinitions], sets: *table}
      - name: UpdateContinuousBackups
        target: tableName
        byName: true
        sets: [{setting: pointInTimeRecovery, from: pointInTimeRecoverySpecification.pointInTimeRecoveryEnabled}]
      - {name: PutResourcePolicy, target: resourceArn, sets: *policy}
      - {name: DeleteResourcePolicy, target: resourceArn, sets: [{setting: policy, absent: true}]}
