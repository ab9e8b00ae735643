objects:
  - service: iam
    name: role
    settings:
      assumeRolePolicy:
      attachedPolicies: {shape: set}
    kinds:
      - kind: Role.iam
        provider: upjet
        spec:
          - {setting: attachedPolicies, from: managedPolicyArns}
        status:
          - {setting: attachedPolicies, from: managedPolicyArns}
      - kind: Role.iam
        provider: classic
        spec:
          - {setting: assumeRolePolicy, from: assumeRolePolicyDocument}
      - kind: RolePolicyAttachment.iam
        parent: role|roleName
        fields:
          - {setting: attachedPolicies, from: policyArn}
    calls:
      - {name: UpdateAssumeRolePolicy, target: roleName, sets: [{setting: assumeRolePolicy, from: policyDocument}]}
      - {name: AttachRolePolicy, target: roleName, sets: [{setting: attachedPolicies, from: policyArn}]}
      - {name: DetachRolePolicy, target: roleName, sets: [{setting: attachedPolicies, from: policyArn, absent: true}]}
