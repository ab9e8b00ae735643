objects:
  - service: logs
    name: logGroup
    settings:
      deletionProtection:
      kmsKey:
      retentionInDays:
    kinds:
      - kind: Group.cloudwatchlogs
        provider: upjet
        fields: &group
          - &kmsKey {setting: kmsKey, from: kmsKeyId}
          - &protection {setting: deletionProtection, from: deletionProtectionEnabled}
      - {kind: LogGroup.cloudwatchlogs, provider: classic, fields: [{setting: kmsKey, from: kmsKeyID}]}
    calls:
      - {name: CreateLogGroup, target: logGroupName, creates: true, sets: *group}
      - {name: DeleteLogGroup, target: logGroupName, deletes: true}
      - {name: PutRetentionPolicy, target: logGroupName, byName: true}
      - {name: DeleteRetentionPolicy, target: logGroupName, sets: [{setting: retentionInDays, absent: true}]}
      - {name: AssociateKmsKey, target: logGroupName|resourceIdentifier, sets: [*kmsKey]}
      - {name: DisassociateKmsKey, target: logGroupName|resourceIdentifier, sets: [{setting: kmsKey, absent: true}]}
      - {name: PutLogGroupDeletionProtection, target: logGroupIdentifier, sets: [*protection]}
