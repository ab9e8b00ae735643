- object: logs logGroup
  name: /app/audit
  request: {logGroupName: /app/audit}
  cases:
    - key: (exists)
      values: [true, ""]
      kinds: {upjet Group.cloudwatchlogs: [&group {kmsKeyId: "arn:key", deletionProtectionEnabled: true}]}
      calls: [{CreateLogGroup: *group}, {DeleteLogGroup: {}}]
    - key: retentionInDays
      values: [400, ""]
      kinds: {upjet Group.cloudwatchlogs: [&kept {retentionInDays: 400}, {retentionInDays: 0}], classic LogGroup.cloudwatchlogs: [*kept]}
      calls: [{PutRetentionPolicy: *kept}, {DeleteRetentionPolicy: {}}]
    - key: kmsKey
      values: ['"arn:key"', ""]
      kinds: {upjet Group.cloudwatchlogs: [*group], classic LogGroup.cloudwatchlogs: [{kmsKeyID: "arn:key"}]}
      calls: [{AssociateKmsKey: {kmsKeyId: "arn:key"}}, {DisassociateKmsKey: {}}]
    - key: deletionProtection
      values: [true, false]
      kinds: {upjet Group.cloudwatchlogs: [*group]}
      calls:
        - PutLogGroupDeletionProtection: {logGroupIdentifier: /app/audit, deletionProtectionEnabled: true}
        - PutLogGroupDeletionProtection: {logGroupIdentifier: "arn:aws:logs:eu-west-1:111122223333:log-group:/app/audit:*", deletionProtectionEnabled: false}

- object: cloudtrail trail
  name: audit
  request: {name: &arn "arn:aws:cloudtrail:eu-west-1:111122223333:trail/audit"}
  cases:
    - key: (exists)
      values: [true, ""]
      kinds: {upjet Trail.cloudtrail: [&trail {isMultiRegionTrail: true, kmsKeyId: "arn:key", cloudWatchLogsGroupArn: "arn:group"}]}
      calls: [{CreateTrail: &call {isMultiRegionTrail: true, kmsKeyId: "arn:key", cloudWatchLogsLogGroupArn: "arn:group"}}, {DeleteTrail: {}}]
    - key: isMultiRegionTrail
      values: [true, false]
      kinds: {upjet Trail.cloudtrail: [*trail]}
      calls: [{UpdateTrail: *call}, {UpdateTrail: {isMultiRegionTrail: false}}]
    - key: logging
      values: [true, false]
      kinds: {upjet Trail.cloudtrail: [{enableLogging: true}, {enableLogging: false}]}
      calls: [{StartLogging: {}}, {StopLogging: {name: audit}}]
    - key: insightTypes
      values: ['"ApiCallRateInsight"', ""]
      kinds: {upjet Trail.cloudtrail: [{insightSelector: [&rate {insightType: ApiCallRateInsight}]}]}
      calls: [{PutInsightSelectors: {trailName: audit, insightSelectors: [*rate]}}, {PutInsightSelectors: {trailName: audit, insightSelectors: []}}]
    - key: 'eventSelectors[All management=true {"type":"AWS::S3::Object","values":"arn:aws:s3"}]'
      values: [true, ""]
      kinds: {upjet Trail.cloudtrail: [{eventSelector: [{dataResource: &data [{type: "AWS::S3::Object", values: ["arn:aws:s3"]}]}]}]}
      calls:
        - PutEventSelectors: {trailName: *arn, eventSelectors: [{readWriteType: All, includeManagementEvents: true, excludeManagementEventSources: [], dataResources: *data}]}
        - PutEventSelectors: {trailName: *arn, eventSelectors: [{readWriteType: All, includeManagementEvents: false, dataResources: *data}]}
    - key: 'eventSelectors[{"equals":"Management","field":"eventCategory"}]'
      values: [true, ""]
      kinds: {upjet Trail.cloudtrail: [{advancedEventSelector: [{name: all, fieldSelector: &fields [{field: eventCategory, equals: [Management]}]}]}]}
      calls:
        - PutEventSelectors: {trailName: *arn, advancedEventSelectors: [{fieldSelectors: *fields}]}
        - PutEventSelectors: {trailName: *arn, eventSelectors: [{readWriteType: ReadOnly}]}
