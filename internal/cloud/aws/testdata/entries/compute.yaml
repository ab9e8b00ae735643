- object: lambda function
  name: resize
  request: {functionName: "arn:aws:lambda:eu-west-1:111122223333:function:resize"}
  cases:
    - key: (exists)
      values: [true, ""]
      kinds: {upjet Function.lambda: [{}]}
      calls: [{CreateFunction: {}}, {DeleteFunction: {}}]
    - key: timeout
      values: [30, 900]
      kinds:
        upjet Function.lambda: [{timeout: 30, kmsKeyArn: "arn:key", vpcConfig: {securityGroupIds: [sg-1], subnetIds: [b, a]}, tracingConfig: {mode: Active}}]
        classic Function.lambda: [{timeout: 30, kmsKeyARN: "arn:key", vpcConfig: {securityGroupIDs: [sg-1], subnetIDs: [a, b]}, deadLetterConfig: {targetARN: "arn:dead"}}]
      calls:
        - UpdateFunctionConfiguration: &function
            {timeout: 30, kMSKeyArn: "arn:key", vpcConfig: {securityGroupIds: [sg-1], subnetIds: [a, b]}, tracingConfig: {mode: Active}, deadLetterConfig: {targetArn: "arn:dead"}}
          CreateFunction: *function
        - UpdateFunctionConfiguration: {timeout: 900}
    - key: environment
      values: ['{"MODE":"[redacted]"}', "?"]
      kinds: {upjet Function.lambda: [&environment {environment: {variables: {MODE: fast}}}], classic Function.lambda: [*environment]}
      calls: [{}, {UpdateFunctionConfiguration: {environment: {variables: HIDDEN_DUE_TO_SECURITY_REASONS}}}]
    - key: reservedConcurrentExecutions
      values: [0, -1]
      kinds: {upjet Function.lambda: [&stopped {reservedConcurrentExecutions: 0}, {reservedConcurrentExecutions: -1}]}
      calls: [{PutFunctionConcurrency: *stopped}, {DeleteFunctionConcurrency: {}}]
    - key: permissions[partner]
      values: ['"444455556666 lambda:invokefunction o-1"', ""]
      kinds:
        upjet Permission.lambda: [{statementId: partner, principal: "444455556666", action: "lambda:InvokeFunction", principalOrgId: o-1}]
        classic Permission.lambda: [{externalName: partner, principal: "444455556666", action: "lambda:InvokeFunction", principalOrgId: o-1}]
      calls:
        - AddPermission: {statementId: partner, principal: "arn:aws:iam::444455556666:root", action: "lambda:invokeFunction", principalOrgID: o-1}
        - RemovePermission: {statementId: partner}
    - key: functionUrls[url]
      values: ['"AWS_IAM"', ""]
      kinds: {upjet FunctionURL.lambda: [{authorizationType: AWS_IAM}], classic FunctionURLConfig.lambda: [&iam {authType: AWS_IAM}]}
      calls: [{CreateFunctionUrlConfig: *iam, UpdateFunctionUrlConfig: *iam}, {DeleteFunctionUrlConfig: {}}]

- object: eks cluster
  name: prod
  request: {name: prod}
  cases:
    - key: (exists)
      values: [true, ""]
      kinds: {upjet Cluster.eks: [{}]}
      calls: [{CreateCluster: {}}, {DeleteCluster: {}}]
    - key: endpointPublicAccess
      values: [false, true]
      kinds:
        upjet Cluster.eks:
          - vpcConfig: &network {endpointPublicAccess: false, endpointPrivateAccess: true, publicAccessCidrs: [192.0.2.0/24], securityGroupIds: [sg-1], subnetIds: [a, b]}
            accessConfig: {authenticationMode: API}
            enabledClusterLogTypes: [audit]
        classic Cluster.eks:
          - &cluster
            resourcesVpcConfig: *network
            accessConfig: {authenticationMode: API}
            logging: {clusterLogging: [{enabled: true, types: [audit]}, {enabled: false, types: [api, scheduler]}]}
      calls:
        - {UpdateClusterConfig: *cluster, CreateCluster: *cluster}
        - UpdateClusterConfig: {resourcesVpcConfig: {endpointPublicAccess: true}}
    - key: logTypes[audit]
      values: [true, ""]
      kinds: {upjet Cluster.eks: [{enabledClusterLogTypes: [audit]}, {enabledClusterLogTypes: [api]}]}
      calls:
        - UpdateClusterConfig: {logging: {clusterLogging: [{enabled: true, types: [audit]}]}}
        - UpdateClusterConfig: {logging: {clusterLogging: [{enabled: false, types: [audit]}]}}
