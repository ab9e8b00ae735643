- object: kms key
  name: &id 1234abcd-12ab-34cd-56ef-1234567890ab
  request: {keyId: &arn "arn:aws:kms:eu-west-1:111122223333:key/1234abcd-12ab-34cd-56ef-1234567890ab"}
  cases:
    - key: (exists)
      values: [true, ""]
      kinds: {upjet Key.kms: [{isEnabled: true}], classic Key.kms: [{}]}
      calls: [{CreateKey: {keyId: null, response: {keyMetadata: {keyId: *id}}}, CancelKeyDeletion: {}}, {ScheduleKeyDeletion: {pendingWindowInDays: 7}}]
    - key: scheduledDeletion
      values: ["", true]
      kinds: {classic Key.kms status: [{keyState: Enabled}, {keyState: PendingDeletion}]}
      calls: [{CancelKeyDeletion: {}}, {ScheduleKeyDeletion: {}}]
    - key: enabled
      values: [true, false]
      kinds: {upjet Key.kms: [{isEnabled: true}, {isEnabled: false}], upjet ReplicaKey.kms: [{enabled: true}], classic Key.kms: [{enabled: true}]}
      calls: [{EnableKey: {}}, {DisableKey: {keyId: *id}}]
    - key: rotation
      values: [true, false]
      kinds: {upjet Key.kms: [{enableKeyRotation: true, rotationPeriodInDays: 90}, {enableKeyRotation: false}], classic Key.kms: [{enableKeyRotation: true}]}
      calls: [{EnableKeyRotation: {rotationPeriodInDays: 90}}, {DisableKeyRotation: {}}]
    - key: policy
      values: ['{"Statement":{"Effect":"Deny"}}', '{"Statement":{"Effect":"Allow"}}']
      kinds: {upjet Key.kms: [&deny {policy: '{"Statement": [{"Effect": "Deny"}]}'}], classic Key.kms: [*deny]}
      calls: [{PutKeyPolicy: *deny}, {PutKeyPolicy: {policyName: default, policy: '{"Statement":[{"Effect":"Allow"}]}'}}]
    - key: grants[arn:aws:iam::111122223333:role/app Decrypt,Encrypt]
      values: [true, ""]
      kinds:
        upjet Grant.kms: [{keyId: *arn, grantId: 0c23, granteePrincipal: &app "arn:aws:iam::111122223333:role/app", operations: [Encrypt, Decrypt]}]
        classic Grant.kms: [{externalName: 0c23, granteePrincipal: *app, operations: [Decrypt, Encrypt]}]
      calls: [{CreateGrant: {granteePrincipal: *app, operations: [Decrypt, Encrypt], response: {grantId: 0c23}}}, {RevokeGrant: {grantId: 0c23}, RetireGrant: {grantId: 0c23}}]
