objects:
  - service: lambda
    name: function
    settings:
      environment:
      functionUrls: {shape: map}
      handler:
      kmsKey:
      layers:
      memorySize:
      permissions: {shape: map}
      reservedConcurrentExecutions:
      role:
      runtime:
      securityGroups:
      subnets:
      timeout:
    kinds:
      - kind: Function.lambda
        provider: classic
        fields:
          - &environment {setting: environment, from: environment.variables}
          - {setting: kmsKey, from: kmsKeyARN}
          - {setting: securityGroups, from: vpcConfig.securityGroupIDs}
          - {setting: subnets, from: vpcConfig.subnetIDs}
      - kind: Function.lambda
        provider: upjet
        fields:
          - *environment
          - &kmsKey {setting: kmsKey, from: kmsKeyArn}
          - &securityGroups {setting: securityGroups, from: vpcConfig.securityGroupIds}
          - &subnets {setting: subnets, from: vpcConfig.subnetIds}
      - kind: Permission.lambda
        provider: upjet
        parent: functionName
        fields:
          - setting: permissions
            member: "{statementId|externalName} {qualifier}"
            value: &permission "{principal:account} {action:lower} {sourceArn} {sourceAccount} {principalOrgId} {functionUrlAuthType}"
      - {kind: Permission.lambda, provider: classic, parent: functionName, spec: [{setting: permissions, member: "{externalName}", value: *permission}]}
      - {kind: FunctionURL.lambda, provider: upjet, parent: functionName, fields: [{setting: functionUrls, member: &url "url {qualifier}", from: authorizationType}]}
      - {kind: FunctionURLConfig.lambda, provider: classic, parent: functionName, spec: &authType [{setting: functionUrls, member: *url, from: authType}]}
    calls:
      - {name: CreateFunction, target: functionName, creates: true, byName: true, ignore: [code, environment, publish], sets: [*kmsKey, *securityGroups, *subnets]}
      - {name: DeleteFunction, target: functionName, deletes: true, unless: {qualifier: "*"}}
      - name: UpdateFunctionConfiguration
        target: functionName
        byName: true
        # CloudTrail logs an empty environment whether or not one was sent, so only the status shows a change.
        ignore: [environment]
        sets: [*kmsKey, *securityGroups, *subnets, {setting: environment, from: environment.variables, unknown: true}]
      - {name: AddPermission, target: functionName, sets: [{setting: permissions, member: &statement "{statementId} {qualifier}", value: *permission}]}
      - {name: RemovePermission, target: functionName, sets: [{setting: permissions, member: *statement, absent: true}]}
      - {name: PutFunctionConcurrency, target: functionName, byName: true}
      # No limit is -1, as in the spec: a limit of 0 stops the function.
      - {name: DeleteFunctionConcurrency, target: functionName, sets: [{setting: reservedConcurrentExecutions, value: -1}]}
      - {name: CreateFunctionUrlConfig, target: functionName, sets: *authType}
      - {name: UpdateFunctionUrlConfig, target: functionName, sets: *authType}
      - {name: DeleteFunctionUrlConfig, target: functionName, sets: [{setting: functionUrls, member: *url, absent: true}]}
