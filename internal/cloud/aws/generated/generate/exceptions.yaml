# What no rule can tell from the sources. Run `make catalog` after a change.

# The API model of each group that is not named after it.
models:
  appautoscaling: application-autoscaling
  bedrockagentcore: bedrock-agentcore-control
  cache: elasticache
  cloudwatchevents: events
  cloudwatchlogs: logs
  cognitoidentityprovider: cognito-idp
  configservice: config
  database: rds
  deploy: codedeploy
  elasticloadbalancing: elb
  elasticsearch: es
  opensearchservice: opensearch
  prometheusservice: amp
  sfn: stepfunctions
  verifiedaccess: ec2
  vpc: ec2

# The prefix of a model's IAM actions, where that is not its eventSource.
prefixes:
  cloudwatch: cloudwatch
  mq: mq
  pinpoint: mobiletargeting

# The names under which CloudTrail logs some operations too, and some parameters.
events:
  s3:PutBucketAccelerateConfiguration: PutAccelerateConfiguration
  s3:PutBucketLifecycleConfiguration: PutBucketLifecycle
  s3:PutBucketNotificationConfiguration: PutBucketNotification
  s3:PutObjectLockConfiguration: PutBucketObjectLockConfiguration
parameters:
  s3: {Bucket: bucketName}

# By kind, or by classic/ and a kind of the community provider:
#   create, delete  the operations, where the names do not tell; "none" if there is none
#   update          more operations that change it as a whole
#   not             operations that are about something else
#   replaces        updates that reset what they leave out
#   own             the parameter of the deletion that names it; "" if only its parents do
#   also            more parameters that name it
#   part            whether making one changes its parent
#   fields          the field of a parameter, or of Operation:Parameter; "" for none
#   implies         the values that an operation's name gives to fields
#   calls           whole entries, in the format of the output
#   backing         entries for the calls on a resource that AWS runs it with
kinds:
  PrimaryContact.account: {create: PutContactInformation}
  CertificateAuthorityCertificate.acmpca: {create: ImportCertificateAuthorityCertificate, delete: none}
  ClientCertificate.apigateway: {create: GenerateClientCertificate, delete: DeleteClientCertificate}
  Method.apigateway: {own: ""}
  MethodSettings.apigateway:
    create: UpdateStage
    calls: # for all methods, which is how it is nearly always used
      - name: UpdateStage
        action: update
        keys: [{param: restapiid, field: restApiId}, {param: stagename, field: stageName, parent: stage}]
        sets:
          patchoperation.*.*.caching.dataencrypted: settings.cacheDataEncrypted
          patchoperation.*.*.caching.enabled: settings.cachingEnabled
          patchoperation.*.*.logging.datatrace: settings.dataTraceEnabled
          patchoperation.*.*.logging.loglevel: settings.loggingLevel
          patchoperation.*.*.metric.enabled: settings.metricsEnabled
          patchoperation.*.*.throttling.burstlimit: settings.throttlingBurstLimit
          patchoperation.*.*.throttling.ratelimit: settings.throttlingRateLimit
  Stage.apigateway:
    calls:
      - {name: CreateDeployment, action: update, keys: [{param: restapiid, field: restApiId}, {param: stagename, field: stageName}], sets: {response.id: deploymentId}}
  RestAPIPolicy.apigateway: {create: UpdateRestApi, delete: none}
  Stage.apigatewayv2: {implies: {DeleteAccessLogSettings: {accessLogSettings.destinationArn: "", accessLogSettings.format: ""}}}
  Attachment.autoscaling:
    create: AttachLoadBalancerTargetGroups
    fields: {TargetGroupARNs: lbTargetGroupArn}
  AutoscalingGroup.autoscaling:
    fields:
      ScalingProcesses: suspendedProcesses
      Metrics: enabledMetrics
      NewInstancesProtectedFromScaleIn: protectFromScaleIn
      VPCZoneIdentifier: vpcZoneIdentifier
  GroupTag.autoscaling: {create: none}
  Policy.autoscaling: {part: true}
  Schedule.autoscaling: {create: PutScheduledUpdateGroupAction, delete: DeleteScheduledAction}
  Plan.backup: {replaces: [UpdateBackupPlan]}
  MemoryStrategy.bedrockagentcore: {create: none}
  VoiceConnector.chime: &voice {model: chime-sdk-voice}
  VoiceConnectorGroup.chime: *voice
  VoiceConnectorLogging.chime: *voice
  VoiceConnectorOrigination.chime: *voice
  VoiceConnectorStreaming.chime: *voice
  VoiceConnectorTermination.chime: *voice
  VoiceConnectorTerminationCredentials.chime: *voice
  EnvironmentEC2.cloud9: {delete: DeleteEnvironment}
  MetricAlarm.cloudwatch: {delete: DeleteAlarms, not: &others [PutLogAlarm]}
  CompositeAlarm.cloudwatch: {delete: DeleteAlarms, not: *others}
  Distribution.cloudfront:
    update: [AssociateAlias]
    not: [AssociateDistributionTenantWebACL, DisassociateDistributionTenantWebACL]
    calls: [{name: CreateDistributionWithTags, action: create, keys: [{param: response.distribution.id, own: true}]}]
  Function.cloudfront: {update: [PublishFunction]}
  BusPolicy.cloudwatchevents: {create: PutPermission, delete: RemovePermission, own: "", part: false, fields: {StatementId: ""}}
  Permission.cloudwatchevents: {part: true}
  Rule.cloudwatchevents:
    implies:
      DisableRule: {state: DISABLED, isEnabled: "false"}
      EnableRule: {state: ENABLED, isEnabled: "true"}
  Target.cloudwatchevents: {fields: {Ids: targetId}}
  DestinationPolicy.cloudwatchlogs: {create: PutDestinationPolicy, delete: none, own: ""}
  Trigger.codecommit: {own: ""}
  CognitoIdentityPoolProviderPrincipalTag.cognitoidentity: {create: SetPrincipalTagAttributeMap}
  Pool.cognitoidentity: {replaces: [UpdateIdentityPool]}
  User.cognitoidp: {create: AdminCreateUser, delete: AdminDeleteUser}
  UserInGroup.cognitoidp: {create: AdminAddUserToGroup, part: false}
  UserPool.cognitoidp: {replaces: [UpdateUserPool]}
  UserPoolClient.cognitoidp: {replaces: [UpdateUserPoolClient]}
  AWSConfigurationRecorderStatus.configservice:
    create: StartConfigurationRecorder
    own: ""
    part: true
    fields: {ConfigurationRecorderName: "name|id"}
  PhoneNumber.connect: {create: ClaimPhoneNumber, delete: ReleasePhoneNumber}
  Revision.dataexchange: {part: false}
  LocationS3.datasync: {delete: DeleteLocation}
  App.deploy: {create: CreateApplication}
  Member.detective: &member {own: "", part: true, fields: {AccountIds: accountId}}
  Gateway.directconnect: {create: CreateDirectConnectGateway}
  GatewayAssociation.directconnect: {create: CreateDirectConnectGatewayAssociation}
  HostedPrivateVirtualInterface.directconnect: {create: AllocatePrivateVirtualInterface, delete: DeleteVirtualInterface}
  HostedPrivateVirtualInterfaceAccepter.directconnect: {create: ConfirmPrivateVirtualInterface, delete: DeleteVirtualInterface}
  HostedPublicVirtualInterface.directconnect: {create: AllocatePublicVirtualInterface, delete: DeleteVirtualInterface}
  HostedPublicVirtualInterfaceAccepter.directconnect: {create: ConfirmPublicVirtualInterface, delete: DeleteVirtualInterface}
  HostedTransitVirtualInterface.directconnect: {create: AllocateTransitVirtualInterface, delete: DeleteVirtualInterface}
  HostedTransitVirtualInterfaceAccepter.directconnect: {create: ConfirmTransitVirtualInterface, delete: DeleteVirtualInterface}
  SharedDirectory.ds: {create: ShareDirectory, delete: UnshareDirectory}
  ClusterPeering.dsql: {create: none}
  GlobalTable.dynamodb: {create: CreateGlobalTable}
  Instance.ec2: {create: RunInstances, fields: {Groups: vpcSecurityGroupIds}}
  Table.dynamodb: {fields: {TimeToLiveSpecification.AttributeName: ttl.attributeName, TimeToLiveSpecification.Enabled: ttl.enabled}}
  AMI.ec2: {create: RegisterImage}
  AMICopy.ec2: {delete: DeregisterImage}
  AMILaunchPermission.ec2:
    create: ModifyImageAttribute
    calls:
      - {name: ModifyImageAttribute, action: create, keys: [&image {param: imageid, field: imageId, parent: image}, {param: launchpermission.add.userid|launchpermission.add.group, field: accountId|group}]}
      - {name: ModifyImageAttribute, action: delete, keys: [*image, {param: launchpermission.remove.userid|launchpermission.remove.group, field: accountId|group}]}
  DefaultNetworkACL.ec2: {create: CreateNetworkAcl}
  DefaultRouteTable.ec2: {create: CreateRouteTable}
  DefaultSubnet.ec2: {create: CreateSubnet}
  DefaultVPC.ec2: {create: CreateVpc}
  DefaultVPCDHCPOptions.ec2: {create: CreateDhcpOptions}
  EBSDefaultKMSKey.ec2: {create: ModifyEbsDefaultKmsKeyId, delete: ResetEbsDefaultKmsKeyId, fields: {KmsKeyId: keyArn}}
  EBSEncryptionByDefault.ec2: {create: EnableEbsEncryptionByDefault}
  EBSSnapshotCopy.ec2: {create: CopySnapshot, delete: DeleteSnapshot}
  EBSSnapshotImport.ec2: {create: ImportSnapshot, delete: DeleteSnapshot}
  EIP.ec2: {create: AllocateAddress, own: AllocationId, fields: {DomainName: ""}}
  KeyPair.ec2: {create: ImportKeyPair, delete: DeleteKeyPair, own: KeyName, also: [KeyPairId]}
  LaunchTemplate.ec2: {update: [CreateLaunchTemplateVersion], also: [LaunchTemplateName]}
  MainRouteTableAssociation.ec2: {create: none}
  ManagedPrefixListEntry.ec2:
    create: ModifyManagedPrefixList
    calls:
      - {name: ModifyManagedPrefixList, action: create, keys: [&list {param: prefixlistid, field: prefixListId, parent: prefixlist}, {param: addentry.cidr, field: cidr}]}
      - {name: ModifyManagedPrefixList, action: delete, keys: [*list, {param: removeentry.cidr, field: cidr}]}
  NetworkInsightsAnalysis.ec2: {delete: DeleteNetworkInsightsAnalysis}
  NetworkInterface.ec2: {fields: {Groups: securityGroups, AssociatedSubnetIds: ""}}
  NATGateway.ec2: {fields: {PrivateIpAddressCount: secondaryPrivateIpAddressCount}}
  NetworkACL.ec2: {update: [ReplaceNetworkAclAssociation], fields: {AssociationId: ""}}
  NetworkInterfaceSgAttachment.ec2: {create: none}
  RouteTableAssociation.ec2: {update: [ReplaceRouteTableAssociation]}
  SerialConsoleAccess.ec2: {create: EnableSerialConsoleAccess}
  SnapshotCreateVolumePermission.ec2:
    create: ModifySnapshotAttribute
    calls:
      - {name: ModifySnapshotAttribute, action: create, keys: [&snapshot {param: snapshotid, field: snapshotId, parent: snapshot}, {param: createvolumepermission.add.userid, field: accountId}]}
      - {name: ModifySnapshotAttribute, action: delete, keys: [*snapshot, {param: createvolumepermission.remove.userid, field: accountId}]}
  SpotFleetRequest.ec2: {create: RequestSpotFleet, delete: CancelSpotFleetRequests}
  SpotInstanceRequest.ec2: {create: RequestSpotInstances, delete: CancelSpotInstanceRequests}
  TransitGatewayMulticastDomainAssociation.ec2: {create: AssociateTransitGatewayMulticastDomain}
  TransitGatewayVPCAttachmentAccepter.ec2: {create: AcceptTransitGatewayVpcAttachment}
  VPCDHCPOptions.ec2: {create: CreateDhcpOptions}
  VPCEndpointRouteTableAssociation.ec2:
    create: ModifyVpcEndpoint
    calls:
      - {name: ModifyVpcEndpoint, action: create, keys: [&endpoint {param: vpcendpointid, field: vpcEndpointId, parent: vpcendpoint}, {param: addroutetableid, field: routeTableId}]}
      - {name: ModifyVpcEndpoint, action: delete, keys: [*endpoint, {param: removeroutetableid, field: routeTableId}]}
  VPCEndpointSecurityGroupAssociation.ec2:
    create: ModifyVpcEndpoint
    calls:
      - {name: ModifyVpcEndpoint, action: create, keys: [*endpoint, {param: addsecuritygroupid, field: securityGroupId}]}
      - {name: ModifyVpcEndpoint, action: delete, keys: [*endpoint, {param: removesecuritygroupid, field: securityGroupId}]}
  VPCEndpointServiceAllowedPrincipal.ec2:
    create: ModifyVpcEndpointServicePermissions
    fields: {ServiceId: vpcEndpointServiceId}
    calls:
      - {name: ModifyVpcEndpointServicePermissions, action: create, keys: [&service {param: serviceid, field: vpcEndpointServiceId, parent: service}, {param: addallowedprincipal, field: principalArn}]}
      - {name: ModifyVpcEndpointServicePermissions, action: delete, keys: [*service, {param: removeallowedprincipal, field: principalArn}]}
  VPCEndpointSubnetAssociation.ec2:
    create: ModifyVpcEndpoint
    calls:
      - {name: ModifyVpcEndpoint, action: create, keys: [*endpoint, {param: addsubnetid, field: subnetId}]}
      - {name: ModifyVpcEndpoint, action: delete, keys: [*endpoint, {param: removesubnetid, field: subnetId}]}
  VPCIpamPoolCidr.ec2: {delete: DeprovisionIpamPoolCidr}
  VPCIpamPoolCidrAllocation.ec2: {delete: ReleaseIpamPoolAllocation}
  VPCPeeringConnectionAccepter.ec2: {create: AcceptVpcPeeringConnection}
  VPCPeeringConnectionOptions.ec2: {create: ModifyVpcPeeringConnectionOptions}
  ClusterCapacityProviders.ecs: {delete: none, fields: {cluster: clusterName}}
  Service.ecs: {update: [UpdateService]}
  TaskDefinition.ecs: {delete: DeregisterTaskDefinition}
  NodeGroup.eks:
    backing:
      service: autoscaling
      calls:
        - {name: SetDesiredCapacity, action: update, keys: &group [{param: autoscalinggroupname, field: resources.autoscalingGroups.name, own: true}], sets: {desiredcapacity: scalingConfig.desiredSize}}
        - {name: UpdateAutoScalingGroup, action: update, keys: *group, sets: {desiredcapacity: scalingConfig.desiredSize, maxsize: scalingConfig.maxSize, minsize: scalingConfig.minSize}}
  GlobalReplicationGroup.elasticache: {create: CreateGlobalReplicationGroup}
  ParameterGroup.elasticache: {create: CreateCacheParameterGroup}
  ReplicationGroup.elasticache: {fields: {NewReplicaCount: replicasPerNodeGroup}}
  Domain.elasticsearch: {update: [UpdateElasticsearchDomainConfig]}
  DomainPolicy.elasticsearch: {create: UpdateElasticsearchDomainConfig}
  DomainSAMLOptions.elasticsearch: {create: UpdateElasticsearchDomainConfig, delete: none}
  Attachment.elb: {create: RegisterInstancesWithLoadBalancer, own: "", fields: {LoadBalancerName: elb}}
  ELB.elb: {create: CreateLoadBalancer, update: [CreateLoadBalancerListeners, DeleteLoadBalancerListeners, SetLoadBalancerListenerSSLCertificate]}
  LBSSLNegotiationPolicy.elb: {create: CreateLoadBalancerPolicy}
  LB.elbv2:
    create: CreateLoadBalancer
    fields:
      Attributes.load_balancing.cross_zone.enabled: enableCrossZoneLoadBalancing
      Attributes.routing.http.drop_invalid_header_fields.enabled: dropInvalidHeaderFields
      Attributes.routing.http2.enabled: enableHttp2
  LBTargetGroup.elbv2: {fields: {Matcher.HttpCode: healthCheck.matcher, Attributes.deregistration_delay.timeout_seconds: deregistrationDelay}}
  LBListenerCertificate.elbv2: {fields: {Certificates.CertificateArn: certificateArn}}
  LBTargetGroupAttachment.elbv2: {fields: {Targets.Id: targetId}}
  Vault.glacier: {create: CreateVault}
  VaultLock.glacier: {create: InitiateVaultLock, delete: AbortVaultLock, own: ""}
  Connection.glue: {delete: DeleteConnection}
  Registry.glue: {own: RegistryArn, also: [RegistryName]}
  Schema.glue: {own: SchemaArn, also: [SchemaName]}
  RoleAssociation.grafana: {create: UpdatePermissions}
  WorkspaceSAMLConfiguration.grafana: {create: UpdateWorkspaceAuthentication}
  Detector.guardduty: {not: [UpdateMemberDetectors]}
  Member.guardduty: *member
  AccountPasswordPolicy.iam: {create: UpdateAccountPasswordPolicy, replaces: [UpdateAccountPasswordPolicy]}
  InstanceProfile.iam: {fields: {RoleName: role}}
  SigningCertificate.iam: {own: CertificateId}
  UserSSHKey.iam: {create: UploadSSHPublicKey}
  Enabler.inspector2: {create: Enable, delete: Disable}
  Stream.kinesis: {fields: {TargetShardCount: shardCount}}
  ExternalKey.kms: &key {create: CreateKey, delete: ScheduleKeyDeletion}
  Grant.kms: {delete: RevokeGrant}
  Key.kms: *key
  ReplicaExternalKey.kms: &replica {create: ReplicateKey, delete: ScheduleKeyDeletion, own: KeyId}
  ReplicaKey.kms: *replica
  Permissions.lakeformation: {create: none}
  LayerVersion.lambda: {own: "", fields: {VersionNumber: version}}
  Association.licensemanager: {create: UpdateLicenseSpecificationsForResource}
  LB.lightsail: {create: CreateLoadBalancer}
  LBAttachment.lightsail: {create: AttachInstancesToLoadBalancer, fields: {loadBalancerName: lbName}}
  LBCertificate.lightsail: {create: CreateLoadBalancerTlsCertificate, fields: {loadBalancerName: lbName}}
  StaticIP.lightsail: {create: AllocateStaticIp}
  Account.macie2: {create: EnableMacie, update: [UpdateMacieSession]}
  ClassificationJob.macie2: {also: [jobId]}
  LoggingConfiguration.networkfirewall: {fields: {FirewallArn: firewallArn}}
  ConnectAttachment.networkmanager: {delete: DeleteAttachment}
  DomainPolicy.opensearch: {create: UpdateDomainConfig, delete: none}
  DomainSAMLOptions.opensearch: {create: UpdateDomainConfig, delete: none}
  Account.organizations: {delete: CloseAccount, fields: {DestinationParentId: parentId, SourceParentId: ""}}
  Pipe.pipes: {implies: {StartPipe: {desiredState: RUNNING}, StopPipe: {desiredState: STOPPED}}}
  PrincipalAssociation.ram: {fields: {principals: principal}}
  ResourceShareAccepter.ram: {create: AcceptResourceShareInvitation, delete: none}
  ClusterActivityStream.rds: {own: ""}
  ClusterRoleAssociation.rds: {create: AddRoleToDBCluster}
  ClusterSnapshot.rds: &sharing {fields: {ValuesToAdd: sharedAccounts, ValuesToRemove: sharedAccounts}}
  DBSnapshotCopy.rds: {delete: DeleteDBSnapshot}
  Snapshot.rds: *sharing
  SnapshotScheduleAssociation.redshift: {create: ModifyClusterSnapshotSchedule}
  DelegationSet.route53: {create: CreateReusableDelegationSet}
  Record.route53:
    create: ChangeResourceRecordSets
    own: ""
    part: true
    calls: &records
      - &record
        name: ChangeResourceRecordSets
        action: put
        each: changebatch.change
        when: {changebatch.change.action: UPSERT}
        keys: &recordKeys
          - {param: hostedzoneid, field: zoneId, parent: hostedzone}
          - {param: changebatch.change.resourcerecord.name, field: fqdn|name|externalName, own: true}
          - {param: changebatch.change.resourcerecord.type, field: type}
          - {param: changebatch.change.resourcerecord.setidentifier, field: setIdentifier, optional: true, hasDefault: true}
        sets:
          changebatch.change.resourcerecord.aliastarget.dnsname: alias.name|aliasTarget.dnsName
          changebatch.change.resourcerecord.aliastarget.evaluatetargethealth: alias.evaluateTargetHealth|aliasTarget.evaluateTargetHealth
          changebatch.change.resourcerecord.aliastarget.hostedzoneid: alias.zoneId|aliasTarget.hostedZoneId
          changebatch.change.resourcerecord.failover: failoverRoutingPolicy.type|failover
          changebatch.change.resourcerecord.healthcheckid: healthCheckId
          changebatch.change.resourcerecord.resourcerecord.value: records|resourceRecords.value
          changebatch.change.resourcerecord.ttl: ttl
          changebatch.change.resourcerecord.weight: weightedRoutingPolicy.weight|weight
      - {<<: *record, when: {changebatch.change.action: CREATE}}
      - {<<: *record, action: delete, when: {changebatch.change.action: DELETE}}
  classic/ResourceRecordSet.route53: {create: ChangeResourceRecordSets, own: "", part: true, calls: *records}
  ResolverConfig.route53: {model: route53resolver, create: none}
  VPCAssociationAuthorization.route53: {own: "", part: false}
  Zone.route53: {also: [HostedZoneId], fields: {Name: ""}}
  BucketAnalyticsConfiguration.s3: &named {fields: {Id: name}}
  BucketIntelligentTieringConfiguration.s3: *named
  BucketInventory.s3: *named
  BucketLifecycleConfiguration.s3: {create: PutBucketLifecycleConfiguration, delete: DeleteBucketLifecycle}
  BucketMetric.s3: {<<: *named, create: PutBucketMetricsConfiguration}
  BucketNotification.s3: {create: PutBucketNotificationConfiguration}
  BucketObject.s3: &object {part: false}
  Object.s3: *object
  AccessPointPolicy.s3control: {own: "", fields: {Name: accessPointArn}}
  MultiRegionAccessPointPolicy.s3control: {delete: none}
  ServicecatalogPortfolioStatus.sagemaker: {create: EnableSagemakerServicecatalogPortfolio}
  Schedule.scheduler: {replaces: [UpdateSchedule]}
  SecretRotation.secretsmanager: {create: RotateSecret, delete: CancelRotateSecret, own: "", part: true}
  Account.securityhub: {create: EnableSecurityHub, update: [UpdateSecurityHubConfiguration]}
  Member.securityhub: {own: "", fields: {AccountIds: accountId}}
  ProductSubscription.securityhub: {create: EnableImportFindingsForProduct}
  PrivateDNSNamespace.servicediscovery: &namespace {delete: DeleteNamespace}
  PublicDNSNamespace.servicediscovery: *namespace
  ActiveReceiptRuleSet.ses: {delete: none}
  DomainIdentity.ses: &identity {delete: DeleteIdentity, also: [Domain, EmailAddress]}
  DomainMailFrom.ses: {fields: {Identity: domain}}
  EmailIdentity.ses: *identity
  IdentityNotificationTopic.ses: {fields: {Identity: identity}}
  EmailIdentityFeedbackAttributes.sesv2: &attributes {fields: {EmailIdentity: emailIdentity|id}}
  EmailIdentityMailFromAttributes.sesv2: *attributes
  PlatformApplication.sns: {create: CreatePlatformApplication}
  SMSPreferences.sns: {create: SetSMSAttributes}
  Topic.sns: {create: CreateTopic}
  TopicSubscription.sns: {create: Subscribe, delete: Unsubscribe}
  Document.ssm: {fields: {DocumentVersion: "", AccountIdsToAdd: permissions.account_ids, AccountIdsToRemove: permissions.account_ids}}
  DefaultPatchBaseline.ssm: {delete: none, own: ""}
  MaintenanceWindowTarget.ssm: {create: RegisterTargetWithMaintenanceWindow, own: WindowTargetId}
  MaintenanceWindowTask.ssm: {create: RegisterTaskWithMaintenanceWindow, own: WindowTaskId}
  PatchGroup.ssm: {own: PatchGroup}
  Parameter.ssm: {update: [DeleteParameters], fields: {Value: insecureValue|valueSecretRef}}
  ServiceSetting.ssm: {delete: ResetServiceSetting}
  RuleGroup.wafv2: &rules {fields: {Rules: ruleJson}}
  WebACL.wafv2: *rules
  WebACLRuleGroupAssociation.wafv2: {create: none}
  classic/ELB.elasticloadbalancing: {create: CreateLoadBalancer}
