# What calls do to kinds by their generated entries. A case's resource is the first of
# `of`, and the others are its parts. Without `writes` the call is not about it.
resources:
  - &alarm {kind: MetricAlarm.cloudwatch, name: errors, spec: {threshold: 5, actionsEnabled: true, alarmActions: ["arn:aws:sns:eu-west-1:111122223333:pager"]}}
  - &balancer {kind: LB.elbv2, name: &lb "arn:aws:elasticloadbalancing:eu-west-1:111122223333:loadbalancer/app/web/1", spec: {idleTimeout: 60, enableDeletionProtection: true}}
  - &service {kind: Service.ecs, name: api, spec: {cluster: apps, enableExecuteCommand: false}}
  - &zone {kind: Zone.route53, name: Z1, spec: {name: example.com}}
  - &record {kind: Record.route53, name: Z1_www_A, spec: {zoneId: Z1, name: www, type: A, ttl: 300, records: [192.0.2.1]}, status: {fqdn: www.example.com}}
  - &rule {kind: Rule.cloudwatchevents, name: nightly, spec: {eventBusName: default, state: ENABLED}}
  - &target {kind: Target.cloudwatchevents, name: nightly-a, spec: {rule: nightly, targetId: a, arn: "arn:aws:sns:eu-west-1:111122223333:pager"}}
  - &repository {kind: Repository.ecr, name: app, spec: {imageTagMutability: IMMUTABLE}}
  - &lifecycle {kind: LifecyclePolicy.ecr, name: app, spec: {repository: app, policy: '{"rules":[1]}'}}
  - &group {kind: AutoscalingGroup.autoscaling, name: web, spec: {maxSize: 9, suspendedProcesses: [Launch]}}
  - &pool {kind: UserPool.cognitoidp, name: eu-west-1_A, spec: {name: users, passwordPolicy: {minimumLength: 14}}}
  - &vpc {kind: VPC.ec2, name: vpc-0123456789abcdef0, spec: {cidrBlock: 10.0.0.0/16}}
  - &gateway {kind: InternetGateway.ec2, name: igw-0123456789abcdef0, spec: {vpcId: vpc-0123456789abcdef0}}
cases:
  a renamed parameter:
    of: [{kind: Stream.kinesis, name: clicks, spec: {retentionPeriod: 48}}]
    call: kinesis:DecreaseStreamRetentionPeriod
    request: {streamName: clicks, retentionPeriodHours: 24}
    writes: {retentionPeriod: 24}
  a nested one:
    of: [*pool]
    call: cognito-idp:UpdateUserPool
    request: {userPoolId: eu-west-1_A, policies: {passwordPolicy: {minimumLength: 6}}}
    writes: {passwordPolicy.minimumLength: 6}
  a list of keys and values:
    of: [*balancer]
    call: elasticloadbalancing:ModifyLoadBalancerAttributes
    request: {loadBalancerArn: *lb, attributes: [{key: deletion_protection.enabled, value: "false"}, {key: idle_timeout.timeout_seconds, value: "60"}]}
    writes: {enableDeletionProtection: false, idleTimeout: 60}
  a JSON patch:
    of: [{kind: Method.apigateway, name: a/r/GET, spec: {restApiId: a, resourceId: r, httpMethod: GET, authorization: AWS_IAM}}]
    call: apigateway:UpdateMethod
    request: {restApiId: a, resourceId: r, httpMethod: GET, updateMethodInput: {patchOperations: [{op: replace, path: /authorizationType, value: NONE}]}}
    writes: {authorization: '"NONE"'}
  another method of the same path:
    of: [{kind: Method.apigateway, name: a/r/GET, spec: {restApiId: a, resourceId: r, httpMethod: GET}}]
    call: apigateway:DeleteMethod
    request: {restApiId: a, resourceId: r, httpMethod: PUT}
  a choice of empty blocks:
    of: [{kind: WebACL.wafv2, name: 0a1b, spec: {name: edge, scope: REGIONAL, defaultAction: {block: {}}}}]
    call: wafv2:UpdateWebACL
    request: {name: edge, id: 0a1b, scope: REGIONAL, lockToken: x, defaultAction: {allow: {}}}
    writes: {defaultAction: '"allow"'}
  a value in the call's name:
    of: [*alarm]
    call: monitoring:DisableAlarmActions
    request: {alarmNames: [other, errors]}
    writes: {actionsEnabled: false}
  a list that gains an element:
    of: [*group]
    call: autoscaling:SuspendProcesses
    request: {autoScalingGroupName: web, scalingProcesses: [Terminate]}
    writes: {suspendedProcesses: '["Launch","Terminate"]'}
  a list that loses one:
    of: [*group]
    call: autoscaling:ResumeProcesses
    request: {autoScalingGroupName: web, scalingProcesses: [Launch]}
    writes: {suspendedProcesses: ""}
  a replacement that leaves out a reference:
    of: [*alarm]
    call: monitoring:PutMetricAlarm
    request: {alarmName: errors, threshold: 5}
    writes: {threshold: 5, alarmActions: ""}
    possible: [actionsEnabled]
  a form that sends more than is known:
    of: [*service]
    by: console
    call: ecs:UpdateService
    request: {cluster: apps, service: api, enableExecuteCommand: false, platformVersion: LATEST}
    writes: {enableExecuteCommand: false}
    possible: [platformVersion]
  a new deployment:
    of: [*service]
    call: ecs:UpdateService
    request: {cluster: apps, service: api, forceNewDeployment: true}
    writes: {}
  a service of that name in another cluster:
    of: [*service]
    call: ecs:UpdateService
    request: {cluster: batch, service: api, enableExecuteCommand: true}
  testing an alarm:
    of: [*alarm]
    call: monitoring:SetAlarmState
    request: {alarmName: errors, stateValue: ALARM}
    writes: {}
  starting a crawler:
    of: [{kind: Crawler.glue, name: logs, spec: {schedule: daily}}]
    call: glue:StartCrawler
    request: {name: logs}
    writes: {}
  editing a user of a pool:
    of: [*pool]
    call: cognito-idp:AdminUpdateUserAttributes
    request: {userPoolId: eu-west-1_A, username: a, userAttributes: [{name: email, value: x}]}
    writes: {}
  a record:
    of: [*record]
    call: &change route53:ChangeResourceRecordSets
    request: &batch
      hostedZoneId: Z1
      changeBatch:
        changes:
          - {action: CREATE, resourceRecordSet: {name: WWW.example.com., type: A, tTL: 300, resourceRecords: [{value: 192.0.2.9}]}}
          - {action: DELETE, resourceRecordSet: {name: www.example.com., type: A}}
          - {action: DELETE, resourceRecordSet: {name: www.example.com., type: AAAA}}
    writes: {ttl: 300, records: '"192.0.2.9"'}
  its zone takes only the records that are not managed:
    of: [*zone, *record]
    call: *change
    request: *batch
    writes: {"record[www.example.com AAAA]": ""}
  a target:
    of: [*target]
    call: events:RemoveTargets
    request: &targets {rule: nightly, ids: [a]}
    writes: {(exists): ""}
  its rule leaves that to it:
    of: [*rule, *target]
    call: events:RemoveTargets
    request: *targets
    writes: {}
  but takes one that is not managed:
    of: [*rule, *target]
    call: events:PutTargets
    request: {rule: nightly, targets: [{id: b, arn: "arn:aws:sns:eu-west-1:444455556666:theirs"}]}
    writes: {"target[b]": '"arn:aws:sns:eu-west-1:444455556666:theirs"'}
  a rule of that name on another bus:
    of: [*rule]
    call: events:PutTargets
    request: {rule: nightly, eventBusName: other, targets: [{id: b, arn: x}]}
  a lifecycle policy:
    of: [*lifecycle]
    call: ecr:PutLifecyclePolicy
    request: &policy {repositoryName: app, lifecyclePolicyText: '{"rules":[2]}'}
    writes: {policy: '{"rules":2}'}
  its repository leaves that to it:
    of: [*repository, *lifecycle]
    call: ecr:PutLifecyclePolicy
    request: *policy
    writes: {}
  it goes with its repository:
    of: [*lifecycle]
    call: ecr:DeleteRepository
    request: {repositoryName: app}
    writes: {(exists): ""}
  a gateway that is detached:
    of: [*gateway]
    call: ec2:DetachInternetGateway
    request: &detach {internetGatewayId: igw-0123456789abcdef0, vpcId: vpc-0123456789abcdef0}
    writes: {vpcId: ""}
  is no change of its VPC:
    of: [*vpc]
    call: ec2:DetachInternetGateway
    request: *detach
  a setting of the whole account:
    of: [{kind: AccountPasswordPolicy.iam, name: iam-account-password-policy, spec: {minimumPasswordLength: 14}}]
    call: iam:UpdateAccountPasswordPolicy
    request: {minimumPasswordLength: 6}
    writes: {minimumPasswordLength: 6}
  a backing resource:
    of: [{kind: NodeGroup.eks, name: workers, spec: {clusterName: main, scalingConfig: {desiredSize: 1}}, status: {resources: [{autoscalingGroups: [{name: eks-1}]}]}}]
    call: autoscaling:SetDesiredCapacity
    request: {autoScalingGroupName: eks-1, desiredCapacity: 3}
    writes: {scalingConfig.desiredSize: 3}
  tags by a type and a name:
    of: [{kind: Parameter.ssm, name: /app/mode, spec: {type: String}}]
    call: ssm:RemoveTagsFromResource
    request: {resourceType: Parameter, resourceId: /app/mode, tagKeys: [team]}
    writes: {"tags[team]": ""}
  tags that are added and removed at once:
    of: [*zone]
    call: route53:ChangeTagsForResource
    request: {resourceType: hostedzone, resourceId: Z1, addTags: [{key: a, value: b}], removeTagKeys: [c]}
    writes: {"tags[a]": '"b"', "tags[c]": ""}
  the community provider:
    of: [{kind: Stream.kinesis, classic: true, name: clicks, spec: {retentionPeriodHours: 48}}]
    call: kinesis:DecreaseStreamRetentionPeriod
    request: {streamName: clicks, retentionPeriodHours: 24}
    writes: {retentionPeriodHours: 24}
  a service of that name in the default cluster:
    of: [*service]
    call: ecs:UpdateService
    request: {service: api, enableExecuteCommand: true}
  a patch that removes a block:
    of: [{kind: Stage.apigateway, name: a/prod, spec: {restApiId: a, stageName: prod, accessLogSettings: {format: x}}}]
    call: apigateway:UpdateStage
    request: {restApiId: a, stageName: prod, patchOperations: [{op: remove, path: /accessLogSettings}]}
    writes: {accessLogSettings.format: ""}
  rules that a spec holds as a text:
    of: [&acl {kind: WebACL.wafv2, name: 0a1b, spec: {scope: REGIONAL, ruleJson: '[{"Name":"a","Statement":{"X":1},"Action":{"Block":{}}}]'}}]
    call: wafv2:UpdateWebACL
    request: {id: 0a1b, scope: REGIONAL, rules: [{name: a, statement: {x: 1}, action: {count: {}}}]}
    writes: {ruleJson: '["a.action.count=","a.name=a","a.statement.x=1"]'}
  the same rules:
    of: [*acl]
    call: wafv2:UpdateWebACL
    request: {id: 0a1b, scope: REGIONAL, rules: [{name: a, statement: {x: 1}, action: {block: {}}}]}
    writes: {ruleJson: '"[{\"Name\":\"a\",\"Statement\":{\"X\":1},\"Action\":{\"Block\":{}}}]"'}
  registering again is a change:
    of: [{kind: Target.appautoscaling, name: t, spec: {serviceNamespace: ecs, resourceId: service/a/b, scalableDimension: d, maxCapacity: 4}}]
    call: autoscaling:RegisterScalableTarget
    request: {serviceNamespace: ecs, resourceId: service/a/b, scalableDimension: d, maxCapacity: 40}
    writes: {maxCapacity: 40}
  a hidden value:
    of: [{kind: Parameter.ssm, name: /app/mode, spec: {type: String, insecureValue: a}}]
    by: console
    call: ssm:PutParameter
    request: {name: /app/mode, type: String, value: "[redacted]", overwrite: true}
    writes: {type: '"String"', insecureValue: '"[redacted]"'}
