- object: iam role
  name: deployer
  request: {roleName: deployer}
  cases:
    - key: (exists)
      values: [true, ""]
      kinds: {upjet Role.iam: [{}], classic Role.iam: [{}]}
      calls: [{CreateRole: {}}, {DeleteRole: {}}]
    - key: assumeRolePolicy
      values: ['{"Statement":{"Effect":"Allow","Principal":{"AWS":"444455556666"}}}', '{"Statement":{"Effect":"Allow","Principal":{"AWS":"*"}}}']
      kinds:
        upjet Role.iam: [{assumeRolePolicy: &trust '{"Statement":[{"Effect":"Allow","Principal":{"AWS":"arn:aws:iam::444455556666:root"}}]}'}]
        classic Role.iam: [{assumeRolePolicyDocument: *trust}]
      calls:
        - {UpdateAssumeRolePolicy: {policyDocument: *trust}, CreateRole: {assumeRolePolicyDocument: *trust}}
        - UpdateAssumeRolePolicy: {policyDocument: '{"Statement":[{"Effect":"Allow","Principal":"*"}]}'}
    - key: maxSessionDuration
      values: [3600, 43200]
      kinds: {upjet Role.iam: [&hour {maxSessionDuration: 3600}], classic Role.iam: [*hour]}
      calls: [{UpdateRole: *hour}, {UpdateRole: {maxSessionDuration: 43200}}]
    - key: &attached "attachedPolicies[arn:aws:iam::aws:policy/ReadOnlyAccess]"
      values: [true, ""]
      kinds:
        upjet Role.iam: [{managedPolicyArns: [&arn "arn:aws:iam::aws:policy/ReadOnlyAccess"]}, {managedPolicyArns: [other]}]
        upjet RolePolicyAttachment.iam: [&policy {policyArn: *arn}]
        classic RolePolicyAttachment.iam: [{roleName: deployer, policyArn: *arn}]
      calls: [{AttachRolePolicy: *policy}, {DetachRolePolicy: *policy}]
    - key: inlinePolicies[read]
      values: &read ['{"Statement":{"Action":"s3:Get*","Effect":"Allow"}}', ""]
      kinds:
        upjet Role.iam: [{inlinePolicy: [{name: read, policy: &text '{"Statement":[{"Effect":"Allow","Action":["s3:Get*"]}]}'}]}, {inlinePolicy: [{}]}]
        upjet RolePolicy.iam: [{externalName: read, policy: *text}]
        classic RolePolicy.iam: [{externalName: read, document: {Version: "2012-10-17", Statement: [{Effect: Allow, Action: "s3:Get*"}]}}]
      calls: [{PutRolePolicy: &put {policyName: read, policyDocument: *text}}, {DeleteRolePolicy: &delete {policyName: read}}]
    - key: permissionsBoundary
      values: &bounded ['"arn:aws:iam::aws:policy/ReadOnlyAccess"', ""]
      kinds: {upjet Role.iam: [&boundary {permissionsBoundary: *arn}, {permissionsBoundary: ""}], classic Role.iam: [*boundary]}
      calls: [{PutRolePermissionsBoundary: *boundary}, {DeleteRolePermissionsBoundary: {}}]

- object: iam policy
  name: read
  request: {policyArn: "arn:aws:iam::111122223333:policy/team/read"}
  cases:
    - key: (exists)
      values: [true, ""]
      kinds: {upjet Policy.iam: [{policy: *text}], classic Policy.iam: [{document: *text}]}
      calls: [{CreatePolicy: {policyArn: null, policyName: read, policyDocument: *text}}, {DeletePolicy: {}}]
    - key: policy
      values: ['{"Statement":{"Action":"s3:Get*","Effect":"Allow"}}', "?"]
      kinds: {upjet Policy.iam: [{policy: *text}], classic Policy.iam: [{document: *text}]}
      calls: [{CreatePolicyVersion: {policyDocument: *text, setAsDefault: true}}, {SetDefaultPolicyVersion: {versionId: v1}}]

- object: iam user
  name: ci
  request: {userName: ci}
  cases:
    - key: (exists)
      values: [true, ""]
      kinds: {upjet User.iam: [{}], classic User.iam: [{}]}
      calls: [{CreateUser: {}}, {DeleteUser: {}}]
    - key: *attached
      values: [true, ""]
      kinds: {upjet UserPolicyAttachment.iam: [*policy], classic UserPolicyAttachment.iam: [{userName: ci, policyArn: *arn}]}
      calls: [{AttachUserPolicy: *policy}, {DetachUserPolicy: *policy}]
    - key: inlinePolicies[read]
      values: *read
      kinds: {upjet User.iam undeclared: [{}]}
      calls: [{PutUserPolicy: *put}, {DeleteUserPolicy: *delete}]
    - key: permissionsBoundary
      values: *bounded
      kinds: {upjet User.iam: [*boundary], classic User.iam: [*boundary]}
      calls: [{PutUserPermissionsBoundary: *boundary}, {DeleteUserPermissionsBoundary: {}}]
    - key: memberships[ci in admins]
      values: [true, ""]
      kinds: {upjet UserGroupMembership.iam: [{groups: [Admins, readers]}]}
      calls: [{AddUserToGroup: {groupName: admins}}, {RemoveUserFromGroup: {groupName: Admins}}]
    - key: consoleAccess[password]
      values: [true, ""]
      kinds: {upjet UserLoginProfile.iam: [{}]}
      calls: [{CreateLoginProfile: {}}, {DeleteLoginProfile: {}}]
    - key: accessKeys[AKIAEXAMPLE000000001]
      values: ['"Active"', '"Inactive"']
      kinds:
        upjet AccessKey.iam: [{externalName: &key AKIAEXAMPLE000000001}, {externalName: *key, status: Inactive}]
        classic AccessKey.iam: [{externalName: *key, accessKeyStatus: Active}]
      calls: [{CreateAccessKey: {response: {accessKey: {accessKeyId: *key, status: Active}}}}, {UpdateAccessKey: {accessKeyId: *key, status: Inactive}}]
    - key: accessKeys[AKIAEXAMPLE000000001]
      values: ['"Active"', ""]
      kinds: {upjet AccessKey.iam: [{externalName: *key}]}
      calls: [{UpdateAccessKey: {accessKeyId: *key, status: Active}}, {DeleteAccessKey: {accessKeyId: *key}}]

- object: iam group
  name: admins
  request: {groupName: admins}
  cases:
    - key: (exists)
      values: [true, ""]
      kinds: {upjet Group.iam: [{}], classic Group.iam: [{}]}
      calls: [{CreateGroup: {}}, {DeleteGroup: {}}]
    - key: *attached
      values: [true, ""]
      kinds: {upjet GroupPolicyAttachment.iam: [*policy], classic GroupPolicyAttachment.iam: [{groupName: admins, policyArn: *arn}]}
      calls: [{AttachGroupPolicy: *policy}, {DetachGroupPolicy: *policy}]
    - key: inlinePolicies[read]
      values: *read
      kinds: {classic Group.iam undeclared: [{}]}
      calls: [{PutGroupPolicy: *put}, {DeleteGroupPolicy: *delete}]
    - key: memberships[ci in admins]
      values: [true, ""]
      kinds: {upjet GroupMembership.iam: [{users: [ci, backup]}], classic GroupUserMembership.iam: [&ci {userName: ci}]}
      calls: [{AddUserToGroup: *ci}, {RemoveUserFromGroup: *ci}]
