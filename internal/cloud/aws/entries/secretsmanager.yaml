objects:
  - service: secretsmanager
    name: secret
    settings:
      kmsKey:
      policy:
      value: {automatic: true}
    kinds:
      - {kind: Secret.secretsmanager, provider: upjet, fields: [&kmsKey {setting: kmsKey, from: kmsKeyId}]}
      - {kind: Secret.secretsmanager, provider: classic, spec: [{setting: kmsKey, from: kmsKeyID}, &policy {setting: policy, from: resourcePolicy}, {setting: value, from: stringSecretRef|binarySecretRef}]}
      - {kind: SecretPolicy.secretsmanager, provider: upjet, parent: secretArn, fields: [{setting: policy, from: policy}]}
    calls:
      - {name: CreateSecret, target: name, creates: true, byName: true, sets: [*kmsKey]}
      - {name: DeleteSecret, target: &secret response.arn|secretId, deletes: true}
      - {name: RestoreSecret, target: *secret, creates: true}
      - {name: UpdateSecret, target: *secret, byName: true, ignore: [secretId], sets: [*kmsKey]}
      - {name: PutResourcePolicy, target: *secret, sets: [*policy]}
      - {name: DeleteResourcePolicy, target: *secret, sets: [{setting: policy, absent: true}]}
      # A pending version is a rotation at work.
      - {name: PutSecretValue, target: *secret, sets: [{setting: value, unknown: true, unless: {versionStages: AWSPENDING}}]}
