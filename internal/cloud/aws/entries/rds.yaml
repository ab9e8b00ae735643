# Most of an instance's settings are automatic, since they follow its cluster's.
objects:
  - service: rds
    name: dBInstance
    settings:
      backupRetentionPeriod: {automatic: true}
      backupWindow: {automatic: true}
      caCertificate: {automatic: true}
      customerOwnedIpEnabled: {automatic: true}
      deletionProtection:
      iamDatabaseAuthenticationEnabled: {automatic: true}
      instanceClass: {automatic: true}
      logExports: {shape: set, automatic: true}
      maintenanceWindow: {automatic: true}
      multiAz: {automatic: true}
      parameterGroup: {automatic: true}
      performanceInsightsEnabled: {automatic: true}
      port: {automatic: true}
      publiclyAccessible:
      securityGroups: {automatic: true}
    kinds:
      - kind: Instance.rds
        provider: upjet
        fields:
          - &caCertificate {setting: caCertificate, from: caCertIdentifier}
          - {setting: maintenanceWindow, value: "{maintenanceWindow:lower}"}
          - {setting: parameterGroup, from: parameterGroupName}
          - &securityGroups {setting: securityGroups, from: vpcSecurityGroupIds}
        spec: &exports [{setting: logExports, from: enabledCloudwatchLogsExports}]
        status: *exports
      - kind: ClusterInstance.rds
        provider: upjet
        fields:
          - *caCertificate
          - &backupWindow {setting: backupWindow, from: preferredBackupWindow}
          - &maintenanceWindow {setting: maintenanceWindow, value: "{preferredMaintenanceWindow:lower}"}
          - &parameterGroup {setting: parameterGroup, from: dbParameterGroupName}
      - kind: DBInstance.rds
        provider: classic
        pending: pendingModifiedValues
        spec: &instance
          - *backupWindow
          - *maintenanceWindow
          - *parameterGroup
          - &securityGroupIDs {setting: securityGroups, from: vpcSecurityGroupIDs}
          - &caCertificateIdentifier {setting: caCertificate, from: caCertificateIdentifier}
          - &customerOwnedIp {setting: customerOwnedIpEnabled, from: enableCustomerOwnedIP}
          - &iamAuthentication {setting: iamDatabaseAuthenticationEnabled, from: enableIAMDatabaseAuthentication}
          - &instanceClass {setting: instanceClass, from: dbInstanceClass}
          - &multiAz {setting: multiAz, from: multiAZ}
          - &insights {setting: performanceInsightsEnabled, from: enablePerformanceInsights}
          - &enableExports {setting: logExports, from: enableCloudwatchLogsExports}
        fields: &groupsInStatus [{setting: securityGroups, from: vpcSecurityGroups.vpcSecurityGroupId}]
        status: *exports
      - kind: RDSInstance.database
        provider: classic
        pending: pendingModifiedValues
        spec: [*backupWindow, *maintenanceWindow, *parameterGroup, *securityGroups, *caCertificateIdentifier, *iamAuthentication, *instanceClass, *multiAz, *insights, *enableExports]
        fields: *groupsInStatus
        status: *exports
    calls:
      - {name: CreateDBInstance, target: dBInstanceIdentifier, creates: true, byName: true, sets: *instance}
      - {name: DeleteDBInstance, target: dBInstanceIdentifier, deletes: true}
      - name: ModifyDBInstance
        target: dBInstanceIdentifier
        byName: true
        ignore: [certificateRotationRestart]
        pending: response.pendingModifiedValues
        sets:
          - *backupWindow
          - *maintenanceWindow
          - *parameterGroup
          - *securityGroups
          - *caCertificateIdentifier
          - *customerOwnedIp
          - *iamAuthentication
          - *instanceClass
          - *multiAz
          - *insights
          - {setting: port, from: dBPortNumber}
          - &addExports {setting: logExports, from: cloudwatchLogsExportConfiguration.enableLogTypes}
          - &removeExports {setting: logExports, from: cloudwatchLogsExportConfiguration.disableLogTypes, absent: true}

  - service: rds
    name: dBCluster
    settings:
      backupRetentionPeriod: {automatic: true} # AWS Backup sets it
      backupWindow: {automatic: true}
      deletionProtection:
      iamDatabaseAuthenticationEnabled:
      logExports: {shape: set}
      maintenanceWindow: {automatic: true}
      parameterGroup: {automatic: true}
      performanceInsightsEnabled: {automatic: true}
      securityGroups:
    kinds:
      - kind: Cluster.rds
        provider: upjet
        fields:
          - *backupWindow
          - *maintenanceWindow
          - *securityGroups
          - &clusterParameterGroup {setting: parameterGroup, from: dbClusterParameterGroupName}
        spec: *exports
        status: *exports
      - kind: DBCluster.rds
        provider: classic
        spec: &cluster [*backupWindow, *maintenanceWindow, *securityGroupIDs, *clusterParameterGroup, *iamAuthentication, *insights, *enableExports]
        fields: *groupsInStatus
        status: *exports
    calls:
      - {name: CreateDBCluster, target: dBClusterIdentifier, creates: true, byName: true, sets: *cluster}
      - {name: DeleteDBCluster, target: dBClusterIdentifier, deletes: true}
      - name: ModifyDBCluster
        target: dBClusterIdentifier
        byName: true
        ignore: [allowEngineModeChange]
        pending: response.pendingModifiedValues
        sets: [*backupWindow, *maintenanceWindow, *securityGroups, *clusterParameterGroup, *iamAuthentication, *insights, *addExports, *removeExports]
