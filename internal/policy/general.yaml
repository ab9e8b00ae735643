# The general rules rate a change of any kind by the words in its setting's name and the direction in
# which it moved. The first that holds and has a severity decides. docs/policy.md describes the format.
#
# A name after "See" is that of a Prowler check on the same setting.

general:
  # Security Hub's controls, which are each about one service

  - {name: redshift-public, kinds: [^redshift], words: [publicly accessible], controls: [securityhub:Redshift.1]}
  - {name: dms-public, kinds: [^dms], words: [publicly accessible], controls: [securityhub:DMS.1]}
  - {name: rds-snapshot-sharing, kinds: [^rds * snapshot], words: [shared account, snapshot attribute], controls: [securityhub:RDS.1]}
  - {name: ebs-snapshot-sharing, kinds: [^ec2], words: [create volume permission], controls: [securityhub:EC2.1]}
  - {name: ssm-document-sharing, kinds: [ssm document], words: [permission], controls: [securityhub:SSM.4]}
  - {name: ebs-default-encryption, kinds: [^ec2], words: [encryption by default], controls: [securityhub:EC2.7]}
  - {name: subnet-public-ip, kinds: [^ec2], words: [map public ip], controls: [securityhub:EC2.15]}
  - {name: launch-template-public-ip, kinds: [ec2 launch template], words: [public ip], controls: [securityhub:EC2.25]}
  - {name: transit-gateway-acceptance, kinds: [ec2 transit gateway], words: [auto accept], controls: [securityhub:EC2.23]}
  - {name: ecs-public-ip, kinds: [ecs service], words: [public ip], controls: [securityhub:ECS.2]}
  - {name: guardduty-detector, kinds: [guardduty detector], words: [^detector$], controls: [securityhub:GuardDuty.1]}
  - {name: config-recorder, kinds: [^configservice * recorder], controls: [securityhub:Config.1]}
  - {name: api-route-authorization, kinds: [apigatewayv2 route], words: [authorization type, authorizer], controls: [securityhub:APIGateway.8]}
  - {name: api-stage-firewall, kinds: [apigateway stage], words: [web acl], controls: [securityhub:APIGateway.4]}
  - {name: distribution-firewall, kinds: [cloudfront distribution], words: [web acl], controls: [securityhub:CloudFront.6]}
  - {name: distribution-logs, kinds: [cloudfront distribution], words: [^logging], controls: [securityhub:CloudFront.5]}
  - {name: balancer-logs, kinds: [^elb, ^elbv2], words: [access log], controls: [securityhub:ELB.5]}
  - {name: balancer-deletion-protection, kinds: [^elbv2], words: [deletion protection], controls: [securityhub:ELB.6]}
  - {name: access-point-block, kinds: [s3control access point], words: [public access block], controls: [securityhub:S3.19]}
  - {name: notebook-internet, kinds: [sagemaker notebook], words: [direct internet access], controls: [securityhub:SageMaker.1]}
  - {name: secret-rotation, kinds: [^secretsmanager], words: [rotation], controls: [securityhub:SecretsManager.1]}

  # Text for people, and switches that only tell the provider how to work. They come first, since a
  # firewall rule's description opens nothing.

  - name: text-changed
    words:
      [description$, comment$, display name$, friendly name$, title$, note$, subject$, email body$, html body$, text body$,
       email message$, sms message$, authentication message$, logo, documentation]
    severity: low
    risk: a text for people was changed

  - name: labelling-changed
    words: [tag$, tag key$, tag value$, tag specification, tag * propagate at launch, label$]
    except:
      [filter, condition, selection, target, lf tag, session tag, principal tag, image tag, resource tag,
       release label, metadata tag, scope, selector, exclude, exclusion]
    severity: low
    risk: a tag, or how tags are passed on, was changed

  - name: provider-option-changed
    words:
      [^force destroy, ^force delete, ^force detach, ^force update, ^force new, apply immediately, apply method, ^wait for,
       ^destroy$, allow major version upgrade, rotate immediately, replace on change, on destroy$, on delete$, ^overwrite$]
    severity: low
    risk: an option of how changes are applied was changed

  # Anyone can get in

  # See redshift_cluster_public_access, dms_instance_no_public_access, kafka_cluster_is_public.
  - name: made-public
    words: [publicly accessible$, public access type$]
    except: [ingress]
    when: move in ["on", "set"]
    severity: critical
    risk: a data store was made publicly accessible
    controls: &exposed [soc2:CC6.6, pci:1.4.4, nist:SC-7, iso27001:A.8.20]

  # See rds_snapshots_public_access, ec2_ebs_public_snapshot, ec2_ami_public, ssm_documents_set_as_public.
  - name: shared-publicly
    words:
      [shared account, snapshot attribute, launch permission, create volume permission, document permission,
       permission * account id, ^permission$, ^group$, ^acl$, canned acl, visibility$, access rule, container access type$]
    except: [remove]
    when: |
      sets.intersects(added, ["public-read", "public-read-write", "authenticated-read", "public_read", "publicread"]) ||
      sets.intersects(added, ["blob", "container"]) ||
      "all" in added && resource.service in ["ec2", "rds", "ssm"] || "public" in added
    severity: critical
    risk: a snapshot, an image or other data was shared with everyone
    controls: &public [soc2:CC6.1, soc2:CC6.6, pci:7.2.1, nist:AC-3, iso27001:A.8.3]

  - name: principal-everyone
    words: [principal$, principal arn$, principal identifier$, grantee uri$, member$, entity$]
    except: [remove]
    when: added.exists(v, v == "*" || v.matches("(^|[/:])(allusers|(all)?authenticatedusers)$"))
    severity: critical
    risk: access was granted to everyone
    controls: *public

  - name: document-public
    words: &documents [policy, document, ^content$]
    when: resource.kind != "VPCEndpoint" && grantsEveryone(without(after, before))
    severity: critical
    risk: a policy grants access to everyone
    controls: *public

  # See apigatewayv2_api_authorizers_enabled.
  - name: authorization-removed
    words:
      [^authorization$, ^authorization type$, ^auth type$, ^authentication$, url auth type$, route authorization type$,
       invoker iam$]
    when: move == "off" || "unauthenticated" in added
    severity: critical
    risk: an API answers callers without authenticating them
    controls: &authentication [soc2:CC6.1, pci:8.3.1, nist:IA-2, nist:AC-3, iso27001:A.8.5]

  # See kafka_cluster_unrestricted_access_disabled.
  - name: anonymous-access
    words: [unauthenticated$, anonymous, no password required]
    when: move == "on"
    severity: critical
    risk: callers are let in without credentials
    controls: *authentication

  # Detection

  # See guardduty_is_enabled, securityhub_enabled, config_recorder_all_regions_enabled, macie_is_enabled.
  - name: detection-off
    kinds: &detective
      [^guardduty, ^securityhub, ^macie2, ^inspector, ^inspector2, ^detective, ^accessanalyzer, ^configservice, ^cloudtrail,
       security center, security alert, auditing policy, threat protection]
    except:
      [exclusion, exclude, ignore, frequency, prefix, invite, invitation, message, email, notification, filter, finding criteria,
       termination protection, kms key, rank$, position$, attempt, execution control, distance$, duration$, age$, debug, billing]
    when: move in ["off", "down"] || "free" in added
    severity: high
    risk: threats or changes are no longer detected, or fewer are
    controls: &detection [soc2:CC7.2, pci:10.7.2, pci:11.5.1, nist:SI-4, iso27001:A.8.16]

  - name: findings-hidden
    kinds: [guardduty filter, macie2 finding filter, accessanalyzer archive rule, ^configservice * recorder, cloudtrail event data store]
    words: [^action$, criteria, ^filter, exclusion, recording strategy, event selector]
    severity: high
    risk: other findings or events are left out
    controls: *detection

  - name: detection-on
    kinds: *detective
    except: [exclusion, exclude]
    when: move == "on"
    severity: info
    risk: more is detected

  # See cloudwatch_alarm_actions_enabled.
  - name: alarm-silenced
    kinds: [cloudwatch * alarm]
    words: [^action$, alarm action$]
    when: move in ["off", "down", "changed"]
    severity: high
    risk: an alarm no longer tells whom it did
    controls: *detection

  - name: alarm-changed
    kinds: [cloudwatch * alarm, metric filter, alert manager, rule group namespace, anomaly monitor]
    severity: medium
    risk: an alarm goes off in other conditions
    controls: *detection

  # Firewalls

  - name: firewall-removed
    words: [web acl$, web acl id$, web acl arn$, firewall policy arn$, guardrail, network isolation$, ^security policy$]
    when: move == "off"
    severity: high
    risk: a firewall or a filter no longer stands before the resource
    controls: &firewall [soc2:CC6.6, pci:1.2.2, pci:6.4.2, nist:SC-7, iso27001:A.8.20]

  - name: guardrail-weakened
    kinds: [guardrail]
    when: move in ["off", "down"]
    severity: high
    risk: a model's guardrail filters less
    controls: [soc2:CC6.7, nist:SI-10, iso27001:A.8.12]

  - name: no-longer-enforced
    words: [mode$, event action$]
    except: [tls, resumption]
    when: sets.intersects(removed, ["enforce", "enforced", "block", "prevention"])
    severity: high
    risk: what was blocked is now at most reported
    controls: [soc2:CC6.1, nist:AC-3, iso27001:A.8.3]

  - name: firewall-off
    kinds: [firewall policy]
    words: [^policy$]
    when: move == "off"
    severity: high
    risk: a firewall was turned off
    controls: *firewall

  - name: denial-lifted
    words: &verdicts [network rule * default action$, network acl * default action$, restriction default action$, ^access$]
    when: '"allow" in added'
    severity: high
    risk: traffic that was denied is allowed
    controls: *firewall

  - name: denial-added
    words: *verdicts
    when: '"deny" in added'
    severity: info
    risk: traffic that was allowed is denied

  - name: firewall-blocks-by-default
    kinds: &firewalls [^waf, ^wafv2, ^wafregional, ^networkfirewall]
    words: [default action]
    when: sets.intersects(added, ["block", "aws:drop"]) || field.setting.endsWith(".block") && move == "on"
    severity: info
    risk: a firewall blocks what no rule allows

  # An action can be an empty block, and a rule can allow or deny, so the values do not tell the direction.
  # See wafv2_webacl_with_rules, networkfirewall_policy_default_action_full_packets.
  - name: firewall-changed
    kinds: *firewalls
    words: [default action, rule, action, predicate, ^web acl$, ^unknown$, exception policy, subnet mapping]
    except: [visibility, custom response, custom request, metric, logging]
    severity: high
    risk: a firewall's rules or its default action were changed, so it may allow everything
    controls: *firewall

  - name: firewall-fails-open
    words: [fail open]
    when: move == "on"
    severity: high
    risk: requests pass when the firewall cannot be reached
    controls: *firewall

  - name: range-open
    words: &ranges
      [cidr, ip range, ip set, ip rule, ip filter, source ip, ip address, ^address$, whitelist, allow list, allowed range, ^rule source$,
       source range, source address prefix, authorized network]
    except: [destination, route, remove, revoke, egress]
    when: world(added) || sets.intersects(added, ["*", "internet", "255.255.255.255"])
    severity: high
    risk: a list of addresses takes in the whole internet
    controls: &network [soc2:CC6.6, pci:1.2.2, pci:1.3.1, nist:SC-7, iso27001:A.8.20]

  # The internet

  # See vpc_subnet_no_public_ip_by_default, ecs_service_no_assign_public_ip,
  # sagemaker_notebook_instance_without_direct_internet_access_configured.
  - name: internet-reachable
    words: &reachable
      [public ip$, public ip address$, public ip on launch$, internet access$, public access$, public network access$,
       publicly accessible$, publicly advertisable$, execute api endpoint$, to be public$, ^ip ipv4$]
    except: &blocks
      [block public, ignore public, restrict public, public access block, public access prevention,
       internet gateway block mode]
    when: move == "on"
    severity: high
    risk: the resource can be reached from the internet
    controls: *exposed

  - name: endpoint-public
    words: [endpoint type$, access type$, access mode$, network mode$, network type$, ^scheme$, network origin$, ^internal$, ^ingress$]
    when: |
      sets.intersects(added, ["public", "public_only", "publicinternetonly", "internet", "internet-facing", "ingress_traffic_all"]) ||
      "private" in removed || field.setting == "internal" && move == "off"
    severity: high
    risk: a private endpoint was made public
    controls: *exposed

  # With no ranges, every address is allowed.
  - name: endpoint-unrestricted
    words: [private cluster$, private cluster * private endpoint$, authorized ip range$]
    when: move == "off"
    severity: high
    risk: an endpoint is no longer kept to private or listed addresses
    controls: *exposed

  - name: website-on
    kinds: [^s3 bucket$]
    words: [bucket website, ^website]
    when: move != "off"
    severity: high
    risk: a bucket is served as a website
    controls: *exposed

  # See s3_access_point_public_access_block.
  - name: public-block-lifted
    words: *blocks
    when: move == "off" || "unblocked" in added || "enforced" in removed
    severity: high
    risk: a block on public access was lifted
    controls: *public

  # Permissions

  - name: administration-granted
    words: [policy, document, role, group, permission]
    except: [remove]
    when: |
      resource.service in ["iam", "sso", "iot"] && grantsEverything(without(after, before)) ||
      !isDocument(after) && added.exists(v, v.matches(
        "^(system:masters|admin|owner|roles/(owner|editor))$|/(administratoraccess|iamfullaccess|poweruseraccess|amazoneks(cluster)?adminpolicy)$"))
    severity: high
    risk: full administration was granted
    controls: [soc2:CC6.3, pci:7.2.2, nist:AC-6, iso27001:A.8.2]

  - name: organization-policy-changed
    kinds: [organization policy, permission boundary]
    except: [^name$]
    severity: high
    risk: a policy that limits whole accounts or roles was changed
    controls: &access [soc2:CC6.3, pci:7.2.2, nist:AC-6, iso27001:A.5.18]

  - name: document-widened
    words: *documents
    when: (isDocument(after) || isDocument(before)) && (allows(without(after, before)) || denies(without(before, after)))
    severity: medium
    risk: a policy has a new grant, or has lost a denial
    controls: *access

  - name: document-narrowed
    words: *documents
    when: isDocument(before)
    severity: info
    risk: a policy grants nothing that it did not before
    controls: *access

  - name: leads-to-other-account
    words: [arn$, topic$, destination$, target$, endpoint$, key id$, layer$, action$]
    when: |
      resource.account != "" && added.exists(v, v.matches("^arn:[^:]*:[^:]*:[^:]*:[0-9]{12}:") &&
        v.split(":")[4] != resource.account && !removed.exists(old, old.contains(v.split(":")[4])))
    severity: high
    risk: data goes to, or depends on, another account
    controls: &sharing [soc2:CC6.1, soc2:CC6.7, pci:7.2.1, nist:AC-4, nist:AC-21, iso27001:A.5.14]

  # See ec2_transitgateway_auto_accept_vpc_attachments, vpc_endpoint_services_allowed_principals_trust_boundaries.
  - name: shared-more-widely
    words: &shares
      [shared account, allowed principal, external principal, ^auto accept, launch permission, create volume permission,
       snapshot attribute value to add, document permission, permission * account id, target account id, ^admin$,
       trusted resource owner]
    except: [remove]
    when: move in ["on", "set", "up", "changed"]
    severity: high
    risk: other accounts or principals were let in
    controls: *sharing

  # See ecs_task_definitions_no_privileged_containers, sagemaker_notebook_instance_root_access_disabled.
  - name: privileges-raised
    words: &privileges
      [privileged$, privileged mode$, privileged access$, privilege escalation$, root access$, ^execute command$, host network$,
       serial console access$, local administrator$, console access$, docker access$, admin permission$, ssm access$]
    when: move == "on"
    severity: high
    risk: a workload has more power over its host, or a shell can be opened in it
    controls: *access

  - name: isolation-removed
    words: [pid mode$, ipc mode$, network mode$, container definition, container property, permission mode$, access scope type$]
    when: |
      sets.intersects(added, ["host", "allow_all", "cluster"]) || added.exists(v, v.matches('"privileged": *true'))
    severity: high
    risk: a workload or a grant is no longer confined
    controls: *access

  # See ec2_launch_template_imdsv2_required.
  - name: metadata-token-optional
    words: [http token$]
    when: move == "off" || "required" in removed
    severity: high
    risk: instances' metadata can be read without a token
    controls: [soc2:CC6.1, pci:2.2.6, nist:AC-3]

  - name: role-changed
    words: [role$, role arn$, role name$, instance profile$, instance profile arn$, instance profile name$, service account email$]
    except: [log, monitoring, feedback, service linked role$]
    when: move in ["set", "up", "changed"]
    severity: high
    risk: the resource acts as another role
    controls: *access

  # Authentication

  - name: dnssec-off
    kinds: [dnssec]
    when: move == "off"
    severity: high
    risk: DNS answers are no longer signed or verified
    controls: [soc2:CC6.7, nist:SC-20, iso27001:A.8.21]

  - name: mfa-weakened
    words: [mfa$, software token mfa]
    when: move == "off"
    severity: high
    risk: a second factor is no longer required
    controls: [soc2:CC6.1, pci:8.4.2, nist:IA-2(1), iso27001:A.8.5]

  # These come before authentication-off: to turn them off takes away a way in, and not a check.
  - name: weak-sign-in-on
    words: &weakSignIn
      [password authentication$, local authentication$, local auth$, local account$, shared access key$, legacy abac$]
    when: move == "on"
    severity: high
    risk: a password, a shared key or a local account is accepted
    controls: *authentication

  - name: weak-sign-in-off
    words: *weakSignIn
    when: move == "off"
    severity: info
    risk: a password, a shared key or a local account is no longer accepted

  - name: authentication-off
    words: &authenticators
      [authorizer$, authorizer id$, api key required$, basic auth$, iam auth$, authentication$, authentication type$,
       mutual authentication mode$, truststore uri$, trust store arn$, advanced security$, advanced security mode$, sasl iam$,
       sasl scram$, trusted key group$, trusted signer$, origin access control id$, origin access identity$, auth token$,
       user group id$, acceptance required$, authorization scope$, require authorization, ^authorized$, ^signing$, ^cognito$,
       ^saml$, jwt$, ^auth$, ^iap$, role based access control$, admin create user only$]
    except: [generate, post authentication]
    when: move == "off"
    severity: high
    risk: a check of who is calling was taken away
    controls: *authentication

  - name: authentication-bypassed
    words:
      [on unauthenticated request$, action type$, acl name$, access string$, allow unauthenticated, authentication mode type$,
       ^authentication type$]
    when: |
      sets.intersects(added, ["open-access", "no-password-required", "api_key", "true"]) || added.exists(v, v.contains("+@all")) ||
      "allow" in added && field.setting.endsWith("Request") ||
      removed.exists(v, v.startsWith("authenticate-") || v == "jwt-validation")
    severity: high
    risk: callers get in without signing in, or may do anything
    controls: *authentication

  - name: trust-changed
    words:
      [thumbprint, client id list, issuer$, issuer url$, audience$, saml metadata, idp metadata, metadata content$, jwk, discovery url$,
       callback url$, authorizer uri$, authorizer id$, provider arn$, trust store arn$, truststore uri$, certificate authority arn$,
       public key$, encoded key$, identity provider, provider detail, trust anchor, authorization endpoint$, token endpoint$]
    except: [capacity]
    when: move in ["set", "up", "changed"]
    severity: high
    risk: another issuer, key or address is trusted to sign callers in
    controls: *authentication

  - name: credential-changed
    words:
      [^password$, user password$, master password$, admin password$, secret string$, secret binary$, auth token$, client secret$,
       private key$, preshared key$, secret key$, secret token$, basic auth credential$]
    except: [manage, generate]
    severity: high
    risk: a password or a secret was given another value
    controls: &credentials [soc2:CC6.1, pci:8.6.3, nist:IA-5, iso27001:A.5.17]

  - name: credential-enabled
    kinds: [api key, access key, ssh key, credential, iot certificate, signing certificate, user$, rolesanywhere profile]
    settings: &switches [enabled, enable, isEnabled, active, status, state, desiredState, disabled]
    when: move == "on"
    severity: high
    risk: a credential or a user that was disabled works again
    controls: *credentials

  # Encryption

  # See opensearch_service_domains_https_communications_enforced, dms_endpoint_ssl_enabled,
  # kafka_cluster_in_transit_encryption_enabled.
  - name: transport-encryption-off
    words: &transport
      [enforce https$, require tls$, require ssl$, force ssl$, secure transport$, tls$, tls enforce$, tls mode$, tls policy$,
       https policy$, ssl mode$, transit encryption$, encryption in transit, node to node encryption$, certificate verification$,
       insecure verification$, https only$, https traffic only$]
    when: move == "off" || sets.intersects(added, ["plaintext", "tls_plaintext", "permissive", "allow_unencrypted_and_encrypted"])
    severity: high
    risk: traffic may go unencrypted, or to an unverified peer
    controls: &inTransit [soc2:CC6.7, pci:4.2.1, nist:SC-8, iso27001:A.8.24]

  # See cloudfront_distributions_https_enabled, elbv2_ssl_listeners.
  - name: plain-protocol-allowed
    words: [protocol$, protocol policy$, transit encryption mode$, security protocol$, insecure ssl$, encryption mode$, non ssl port$]
    except: [health check]
    when: |
      sets.intersects(added, ["allow-all", "http-only", "match-viewer", "ftp", "plaintext", "preferred", "no_encrypt", "true"]) ||
      sets.intersects(removed, ["https", "tls", "ssl"]) && sets.intersects(added, ["http", "tcp"])
    severity: high
    risk: a protocol without encryption is accepted or used
    controls: *inTransit

  # See ec2_ebs_default_encryption, kinesis_stream_encrypted_at_rest.
  - name: encryption-off
    words: &encryption
      [encrypted$, encryption$, encrypt at rest$, encryption by default$, encryption type$, encryption mode$, encryption algorithm$,
       encryption support$, sse$, sse algorithm$, kms key$, kms key id$, kms key arn$, kms key identifier$, kms master key id$,
       kms arn$, cmk arn$, encryption * key arn$, encryption key$, encryption * key id$, customer managed key$, ^security$]
    when: |
      move == "off" || removed.exists(v, v.contains("kms") || v.contains("customer")) &&
        added.exists(v, v in ["aes256", "sse_s3", "sse-s3"] || v.startsWith("aws_owned"))
    severity: high
    risk: encryption, or the key chosen for it, was taken away
    controls: &atRest [soc2:CC6.1, pci:3.5.1, nist:SC-28, iso27001:A.8.24]

  - name: key-off
    kinds: [^kms * key]
    settings: *switches
    when: move == "off"
    severity: high
    risk: a key was disabled
    controls: *atRest

  # See secretsmanager_automatic_rotation_enabled.
  - name: rotation-off
    kinds: [^secretsmanager]
    words: [rotation$, rotation lambda arn$, rotate secret$]
    when: move == "off"
    severity: high
    risk: a secret is no longer rotated
    controls: *credentials

  # Logs and backups

  # See opensearch_service_domains_audit_logging_enabled, networkfirewall_logging_enabled.
  - name: audit-log-off
    words: [audit$, audit log$, audit log level$, audit log destination$, activity stream$, ^log destination$, ^logging$]
    when: move == "off" || "audit_logs" in removed
    severity: high
    risk: a record of who did what is no longer kept
    controls: &logs [soc2:CC7.2, pci:10.2.1, nist:AU-12, iso27001:A.8.15]

  - name: audit-log-dropped
    words: [log export, log type]
    when: '"audit" in removed'
    severity: high
    risk: a record of who did what is no longer kept
    controls: *logs

  # See elasticache_redis_cluster_backup_enabled, redshift_cluster_automated_snapshot.
  - name: backup-off
    words: &backups
      [backup$, backup policy$, backup retention, snapshot retention limit$, automated snapshot retention period$, ^snapshot$,
       point in time recovery$]
    except: [final, delete, copy tag]
    when: move == "off"
    severity: high
    risk: backups were turned off
    controls: &recovery [soc2:A1.2, nist:CP-9, iso27001:A.8.13]

  - name: backup-schedule-off
    kinds: [^dlm]
    settings: *switches
    when: move == "off"
    severity: high
    risk: scheduled snapshots were turned off
    controls: *recovery

  - name: lock-weakened
    words: [object lock, legal hold, default retention, vault lock, min retention day$]
    when: move in ["off", "down"] || "compliance" in removed
    severity: high
    risk: data that was locked against deletion can be deleted sooner
    controls: [soc2:A1.2, pci:10.3.2, nist:AU-9, nist:CP-9, iso27001:A.5.33]

  # Changes that expose nothing

  - name: exposure-off
    words: *reachable
    except: *blocks
    when: move == "off"
    severity: info
    risk: a way in from the internet was closed
    controls: *exposed

  - name: sharing-ended
    words: *shares
    when: move in ["off", "down"]
    severity: info
    risk: fewer accounts or principals are let in
    controls: *sharing

  - name: privileges-dropped
    words: *privileges
    when: move == "off"
    severity: info
    risk: a workload has less power
    controls: *access

  - name: protection-on
    words:
      [encrypted$, encryption$, encrypt at rest$, encryption by default$, enforce https$, require tls$, require ssl$, tls$, log$,
       logging$, audit$, backup$, backup policy$, point in time recovery$, protection$, versioning$, mfa$, http token$, multi az$,
       api key required$, acceptance required$, block public, ignore public, restrict public, network isolation$, rotation$,
       scan on push$, scanning$, container insight$, monitoring$, tracing$, metric$, drop invalid header, enforce workgroup,
       password policy require, ^require lowercase, ^require uppercase, ^require number, ^require symbol, dnssec$, failover$,
       minor version upgrade$, software update$, ^validate request, scan$, ^fips$, token revocation$, source dest check$,
       enhanced vpc routing$, https only$, https traffic only$, secure boot$, private cluster$]
    except: [delete, debug, allow, no log]
    when: move == "on"
    severity: info
    risk: a safeguard was turned on

  # Weaker, but no barrier is gone

  - name: password-policy-weakened
    words: &passwords
      [password policy, password length$, password reuse, password age$, ^require lowercase, ^require uppercase, ^require number,
       ^require symbol, hard expiry]
    when: 'field.setting.matches("Age|Validity") ? move in ["off", "up"] : move in ["off", "down"]'
    severity: medium
    risk: weaker or older passwords are accepted
    controls: &passwordControls [soc2:CC6.1, pci:8.3.6, nist:IA-5(1), iso27001:A.5.17]

  - name: password-policy-tightened
    words: *passwords
    when: move != "changed"
    severity: info
    risk: passwords must be stronger or newer
    controls: *passwordControls

  - name: tls-changed
    words: [tls, ssl, security policy, minimum protocol version, protocol policy, cipher, certificate, strict transport security]
    except: [timeout]
    severity: medium
    risk: connections use other certificates, ciphers or versions of TLS
    controls: *inTransit

  - name: key-changed
    words: [encryption, encrypted, encrypt, kms, cmk, sse, key spec, key algorithm, signing, signature, rotation, owned key]
    severity: medium
    risk: data is encrypted or signed with another key, or in another way
    controls: *atRest

  - name: deletion-guard-off
    words:
      [deletion protection$, delete protection$, termination protection$, change protection$, final snapshot$, final backup$,
       protect from scale in$]
    when: move == "off"
    severity: low
    risk: protection from deletion was turned off
    controls: [soc2:A1.2, nist:CP-10]

  # Zero and no value often mean for ever.
  - name: retention-shortened
    words: &retention
      [retention, retain, delete after, expiration day$, expiration date$, noncurrent day$, backtrack window$, recovery window,
       deletion window, deletion time, recovery period]
    when: move != "up"
    severity: medium
    risk: data may be deleted sooner
    controls: [soc2:A1.2, soc2:C1.1, nist:SI-12, iso27001:A.5.33]

  - name: retention-lengthened
    words: *retention
    severity: info
    risk: data is kept longer

  - name: log-off
    words: [log, logging, logged, flow log]
    except: [format$, prefix$, interval$, debug, stream name$]
    when: move in ["off", "down"]
    severity: medium
    risk: a log is no longer kept, or holds less
    controls: *logs

  - name: log-changed
    words: [log, logging, traffic type$, data trace, include execution data, redacted field]
    severity: medium
    risk: logs hold something else, or go elsewhere
    controls: *logs

  - name: monitoring-changed
    words: [monitoring, insight, tracing, xray, observability, sampled request, sampling, profiling, cloudwatch metric, metric$]
    except: &pointers [arn$, url$, uri$, command$, image$, policy id$]
    severity: low
    risk: metrics or traces are collected in another way
    controls: [soc2:CC7.2, nist:SI-4, iso27001:A.8.16]

  - name: checks-weakened
    words:
      [scan, scanning, minor version upgrade$, allow version upgrade$, software update$, patch, approval rule, validate, validation,
       verification, verify, drop invalid header, desync mitigation, enforce, mutability, source dest check, dnssec, dkim,
       content security policy, frame override, xss protection, content type override, user existence error, token revocation,
       read only root, run as non root, geo restriction, untrusted artifact, enhanced vpc routing, ^fips$, validator,
       root squash, lockout safety check, ocsp, crl, complete lock, fail on warning, secure boot, purge protection,
       uniform bucket level access]
    except: [message, template, scan all, scan rate]
    when: move != "on"
    severity: medium
    risk: a check, a restriction or automatic patching was turned off or changed
    controls: [soc2:CC7.1, pci:2.2.6, pci:6.3.3, nist:SI-2, nist:CM-7, iso27001:A.8.8]

  - name: backup-changed
    kinds: [^backup, ^dlm]
    except: [window$, ^name$, rule name$]
    severity: medium
    risk: other resources are backed up, or in another way
    controls: *recovery

  - name: contact-changed
    kinds: [^account * contact]
    severity: medium
    risk: AWS reaches someone else about the account
    controls: [soc2:CC7.4, nist:IR-6, iso27001:A.5.24]

  - name: resilience-changed
    words:
      [multi az, failover, zone awareness, availability zone, replication, replica region, cross region, versioning, dead letter,
       redrive, rollback, circuit breaker, backup, snapshot, deployment mode, deployment type, az mode, delete on termination]
    except: [window$, time$, hour$, interval$, timeout]
    severity: medium
    risk: the resource recovers from a failure in another way, or not at all
    controls: [soc2:A1.2, nist:CP-10, iso27001:A.8.14]

  - name: stopped
    settings: *switches
    when: move == "off"
    severity: medium
    risk: the resource was disabled or stopped
    controls: &availability [soc2:A1.2, nist:CP-10]

  - name: started
    settings: *switches
    when: move == "on"
    severity: medium
    risk: a resource that was disabled or stopped runs again

  - name: sign-in-changed
    words:
      [auth, authentication, authenticate, authorization, authorizer, oauth, oauth2, oidc, openid, saml, jwt, sso, ldap, kerberos, key pair, pgp key, sasl, mfa,
       login, sign in, password, credential, secret, token, session duration, session timeout, user pool, cognito, identity,
       api key, key name$, ssh, admin create user, account recovery, risk, metadata http, hop limit, client id$, username$]
    severity: medium
    risk: credentials are given out or accepted in another way
    controls: *authentication

  - name: permissions-changed
    words:
      [permission, principal, grant, grantee, role, acl, access policy, policy arn, policy document, ^policy$, kubernetes group,
       member, ^user$, ^group$, owner, account id, posix, uid$, gid$, capability, access scope, access string, service account, user name$, user id$,
       ownership, cors, allow origin, allowed origin]
    severity: medium
    risk: who may do what was changed
    controls: *access

  # Operation

  - name: scaled-to-zero
    words: [desired count$, desired size$, desired capacity$, max size$, max capacity$, instance count$]
    when: move == "off"
    severity: medium
    risk: the resource was scaled to nothing
    controls: *availability

  - name: health-check-changed
    words: [health check, healthcheck, healthy, unhealthy, target health, stickiness, draining, slow start, load balancing]
    severity: low
    risk: load is balanced, or health is checked, in another way

  - name: timing-changed
    words:
      [timeout, ttl, interval, delay, period$, duration, second$, minute$, hour$, day$, millisecond$, millis$, ms$, window, cooldown,
       warmup, frequency, schedule, cron, recurrence, timezone, time zone, time$, date$, retry, attempt, maintenance, keep alive,
       max age, day of week, lifetime]
    except: *pointers
    severity: low
    risk: a timing or a schedule was changed

  - name: capacity-changed
    words:
      [capacity, size$, count$, iops, throughput, memory, cpu, vcpu, gpu, gb$, gib$, mb$, byte$, allocated storage, storage type$,
       storage class$, volume type$, instance type, instance class$, node type$, compute type$, worker type$, number of, ^num,
       replica$, shard, concurrency, concurrent, parallelism, parallelization, scaling, autoscaling, scale, limit$, quota, throttle,
       throttling, rate$, percent$, percentage$, threshold$, target value$, bandwidth, billing mode$, price, tier$, spot, on demand,
       instance requirement, warm pool, stream mode$, transition, buffering, cache$, caching$, optimized$, max, min, maximum,
       minimum, suspended process, termination policy, placement, tenancy$, sku, bundle id$, dedicated master, warm,
       cold storage, tiering, performance mode$, storage mode$, allocation strategy$, accelerator type$, thread$]
    except: *pointers
    severity: low
    risk: a capacity, a limit or a price class was changed
    controls: [soc2:A1.1, iso27001:A.8.6]

  - name: dns-changed
    kinds: [^route53, ^route53resolver, ^servicediscovery, domain entry]
    severity: medium
    risk: a name resolves in another way
    controls: [soc2:CC6.6, nist:SC-20, iso27001:A.8.21]

  - name: firewall-list-changed
    kinds: *firewalls
    except: [visibility, custom response, metric name, ^name$]
    severity: medium
    risk: what a firewall's rules match was changed
    controls: *firewall

  - name: network-path-changed
    words:
      [security group, subnet, vpc, cidr, ip, ipv4, ipv6, port, route, routing, gateway, network, dns, peer, peering, bgp, asn, vlan,
       tunnel1, tunnel2, ingress, egress, protocol, ^address$, prefix list, allocation id$, whitelist, domain name$, alias$, aliases$]
    severity: medium
    risk: the resource is reached in another way, or behind other firewalls
    controls: [soc2:CC6.6, pci:1.2.2, nist:SC-7, iso27001:A.8.20]

  - name: version-changed
    words: [version$, version actual$, version number$, release label$, revision$, runtime$, ^engine$]
    severity: medium
    risk: the resource runs another version of its software
    controls: [pci:6.3.3, nist:SI-2, iso27001:A.8.19]

  - name: code-changed
    words:
      [image, ami, code, script, command, entrypoint, entry point, handler, user data, buildspec, definition$, template, layer$,
       environment, variable, argument, parameter, ^value$, insecure value$, ^content$, ^body$, repository, branch, lambda, function,
       launch template, task definition, container, server property, build spec, property$, ^advanced$, ^attribute value$, ^input$,
       instruction$, prompt$, foundation model$, model id$, architecture, zip file$, s3 key$, ^on start$, ^on create$, lifecycle content$]
    severity: medium
    risk: code, or the values that it runs with, were changed
    controls: [nist:SI-7, iso27001:A.8.19]

  - name: destination-changed
    words:
      [destination, target, endpoint, bucket$, bucket name$, topic$, queue$, stream$, stream name$, origin,
       url, uri, arn$, host, hostname, location, path, prefix, database$, database name$, table$, table name$,
       notification, email, subscriber, webhook, redirect, forward, backend, integration, source, output]
    severity: medium
    risk: data or requests come from, or go to, another place
    controls: [soc2:CC6.7, nist:AC-4, iso27001:A.5.14]

  - name: selection-changed
    words: [filter, pattern, condition, match, selector, selection, criteria, expression, event, trigger, sql, query, priority$, weight$]
    severity: medium
    risk: other events, requests or objects are selected

  - name: handling-changed
    words: [action$, action type$, action order$, http method$, allowed method$, behavior$, strategy$, auto deploy, auto build]
    severity: medium
    risk: requests, events or deployments are handled in another way

  - name: format-changed
    words:
      [format, compression, compress, encoding, delimiter, content type, serializer, deserializer, column, schema, locale, language,
       codec, bitrate, resolution, header, cookie]
    except: *pointers
    severity: low
    risk: data is written or presented in another form

  - name: renamed
    words: [^name$, ^name prefix$, metric name$, rule name$, rule id$, given name$, family name$, first name$, last name$]
    severity: low
    risk: a name was changed

  - name: content-changed
    kinds:
      [^medialive, ^elastictranscoder, ^mediaconvert, ^lexmodels, ^transcribe, ^evidently, ^devicefarm, ^budgets, ^cur, dashboard$,
       documentation, ui customization, ses template, named query, hour of operation, vocabulary, thesaurus, storage lens]
    except: [^unknown$]
    severity: low
    risk: content, a report or the processing of media was changed

  - name: reference-changed
    words: [id$, identifier$, name$, namespace$, domain$, region$, ^stage$, ^instance$]
    severity: medium
    risk: the resource refers to, or belongs to, another one
