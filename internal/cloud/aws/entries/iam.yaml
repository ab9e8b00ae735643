objects:
  - service: iam
    name: role
    settings:
      assumeRolePolicy:
      attachedPolicies: {shape: set}
      inlinePolicies: {shape: map}
      maxSessionDuration:
      permissionsBoundary:
    kinds:
      - kind: Role.iam
        provider: upjet
        spec: &rolePolicies
          - {setting: attachedPolicies, from: managedPolicyArns}
          - {setting: inlinePolicies, each: inlinePolicy, member: "{name}", from: policy}
        status: *rolePolicies
      - {kind: Role.iam, provider: classic, spec: [{setting: assumeRolePolicy, from: assumeRolePolicyDocument}]}
      - {kind: RolePolicyAttachment.iam, parent: role|roleName, fields: &attach [{setting: attachedPolicies, from: policyArn}]}
      - {kind: RolePolicy.iam, provider: upjet, parent: role, fields: [{setting: inlinePolicies, member: "{externalName}", from: policy}]}
      - {kind: RolePolicy.iam, provider: classic, parent: roleName, spec: [{setting: inlinePolicies, member: "{externalName}", from: document}]}
    calls:
      - {name: CreateRole, target: roleName, creates: true, byName: true, sets: [{setting: assumeRolePolicy, from: assumeRolePolicyDocument}]}
      - {name: DeleteRole, target: roleName, deletes: true}
      - {name: UpdateRole, target: roleName, byName: true}
      - {name: UpdateAssumeRolePolicy, target: roleName, sets: [{setting: assumeRolePolicy, from: policyDocument}]}
      - {name: AttachRolePolicy, target: roleName, sets: *attach}
      - {name: DetachRolePolicy, target: roleName, sets: &detach [{setting: attachedPolicies, from: policyArn, absent: true}]}
      - {name: PutRolePolicy, target: roleName, sets: &putInline [{setting: inlinePolicies, member: "{policyName}", from: policyDocument}]}
      - {name: DeleteRolePolicy, target: roleName, sets: &deleteInline [{setting: inlinePolicies, member: "{policyName}", absent: true}]}
      - {name: PutRolePermissionsBoundary, target: roleName, sets: &putBoundary [{setting: permissionsBoundary, from: permissionsBoundary}]}
      - {name: DeleteRolePermissionsBoundary, target: roleName, sets: &deleteBoundary [{setting: permissionsBoundary, absent: true}]}

  - service: iam
    name: policy
    settings:
      policy:
    kinds:
      - {kind: Policy.iam, provider: upjet}
      - {kind: Policy.iam, provider: classic, spec: [{setting: policy, from: document}]}
    calls:
      - {name: CreatePolicy, target: response.policy.arn|policyName, creates: true, sets: [{setting: policy, from: policyDocument}]}
      - {name: DeletePolicy, target: policyArn, deletes: true}
      - {name: CreatePolicyVersion, target: policyArn, sets: [{setting: policy, from: policyDocument, when: {setAsDefault: true}}]}
      - {name: SetDefaultPolicyVersion, target: policyArn, sets: [{setting: policy, unknown: true}]}

  - service: iam
    name: user
    settings:
      accessKeys: {shape: map}
      attachedPolicies: {shape: set}
      consoleAccess: {shape: set}
      inlinePolicies: {shape: map}
      memberships: {shape: set}
      permissionsBoundary:
    kinds:
      - {kind: User.iam}
      - {kind: UserPolicyAttachment.iam, parent: user|userName, fields: *attach}
      - {kind: AccessKey.iam, provider: upjet, parent: user, fields: [{setting: accessKeys, member: "{externalName}", from: status|=Active}]}
      - {kind: AccessKey.iam, provider: classic, parent: userName, spec: [{setting: accessKeys, member: "{externalName}", from: accessKeyStatus|=Active}]}
      - {kind: UserLoginProfile.iam, provider: upjet, parent: user, fields: &consoleAccess [{setting: consoleAccess, member: password}]}
      - kind: UserGroupMembership.iam
        provider: upjet
        parent: user
        joins: {group: groups}
        spec: &groups [{setting: memberships, each: groups, member: "{user:lower} in {.:lower}"}]
        status: *groups
    calls:
      - {name: CreateUser, target: userName, creates: true, byName: true}
      - {name: DeleteUser, target: userName, deletes: true}
      - {name: AttachUserPolicy, target: userName, sets: *attach}
      - {name: DetachUserPolicy, target: userName, sets: *detach}
      - {name: PutUserPolicy, target: userName, sets: *putInline}
      - {name: DeleteUserPolicy, target: userName, sets: *deleteInline}
      - {name: PutUserPermissionsBoundary, target: userName, sets: *putBoundary}
      - {name: DeleteUserPermissionsBoundary, target: userName, sets: *deleteBoundary}
      - {name: AddUserToGroup, target: userName, sets: &join [{setting: memberships, member: &membership "{userName:lower} in {groupName:lower}"}]}
      - {name: RemoveUserFromGroup, target: userName, sets: &leave [{setting: memberships, member: *membership, absent: true}]}
      - {name: CreateLoginProfile, target: userName, sets: *consoleAccess}
      - {name: DeleteLoginProfile, target: userName, sets: [{setting: consoleAccess, member: password, absent: true}]}
      # Without a userName, these act on the caller.
      - {name: CreateAccessKey, target: userName|call.caller, sets: [{setting: accessKeys, member: "{response.accessKey.accessKeyId}", value: Active}]}
      - {name: UpdateAccessKey, target: userName|call.caller, sets: [{setting: accessKeys, member: "{accessKeyId}", from: status}]}
      - {name: DeleteAccessKey, target: userName|call.caller, sets: [{setting: accessKeys, member: "{accessKeyId}", absent: true}]}

  - service: iam
    name: group
    settings:
      attachedPolicies: {shape: set}
      inlinePolicies: {shape: map}
      memberships: {shape: set}
    kinds:
      - {kind: Group.iam}
      - {kind: GroupPolicyAttachment.iam, parent: group|groupName, fields: *attach}
      - kind: GroupMembership.iam
        provider: upjet
        parent: group
        joins: {user: users}
        spec: &users [{setting: memberships, each: users, member: "{.:lower} in {group:lower}"}]
        status: *users
      - {kind: GroupUserMembership.iam, provider: classic, parent: groupName, joins: {user: userName}, spec: *join}
    calls:
      - {name: CreateGroup, target: groupName, creates: true}
      - {name: DeleteGroup, target: groupName, deletes: true}
      - {name: AttachGroupPolicy, target: groupName, sets: *attach}
      - {name: DetachGroupPolicy, target: groupName, sets: *detach}
      - {name: PutGroupPolicy, target: groupName, sets: *putInline}
      - {name: DeleteGroupPolicy, target: groupName, sets: *deleteInline}
      - {name: AddUserToGroup, target: groupName, sets: *join}
      - {name: RemoveUserFromGroup, target: groupName, sets: *leave}
