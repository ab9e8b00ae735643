{{- /* What is generated is read back from the cluster, so that an upgrade keeps it. */}}
{{- $name := include "driftwindow.name" . }}
{{- $server := .Values.clickhouse.server }}
{{- $wanted := dict }}
{{- if include "driftwindow.runsClickHouse" . }}
  {{- $wanted = dict "clickhouse-reporter" $server.reporterPasswordSecret "clickhouse-grafana" $server.grafanaPasswordSecret }}
{{- end }}
{{- if and .Values.reporter.enabled .Values.reporter.oidc.issuer }}
  {{- $_ := set $wanted "session-key" .Values.reporter.oidc.sessionKeySecret }}
{{- end }}
{{- range include "driftwindow.collectors" . | fromJsonArray }}
  {{- $_ := set $wanted (print "nats-" .controlPlane) .passwordSecret }}
{{- end }}
{{- $kept := lookup "v1" "Secret" .Release.Namespace (print $name "-generated") | dig "data" dict }}
{{- $data := dict }}
{{- range $key, $reference := $wanted }}
  {{- if not $reference }}{{ $_ := set $data $key (get $kept $key | default (randAlphaNum 40 | b64enc)) }}{{ end }}
{{- end }}
{{- with $data }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "driftwindow.metadata" (list $ "generated" "reporter") | nindent 2 }}
data:
  {{- toYaml . | nindent 2 }}
{{- end }}

{{- if and (include "driftwindow.runsNATS" .) (not .Values.nats.embedded.tlsSecret) }}
{{- $service := print $name "-nats" }}
{{- $hosts := concat (list $service (printf "%s.%s.svc" $service .Release.Namespace) "localhost") .Values.nats.embedded.hosts }}
{{- $old := lookup "v1" "Secret" .Release.Namespace (print $service "-tls") }}
{{- $tls := dig "data" dict $old }}
{{- /* New hosts take a new certificate, but from the CA that spokes already trust. */}}
{{- if ne (dig "metadata" "annotations" "driftwindow.io/hosts" "" $old) (join "," $hosts) }}
  {{- $ca := dict }}
  {{- if hasKey $tls "ca.key" }}
    {{- $ca = buildCustomCert (get $tls "ca.crt") (get $tls "ca.key") }}
  {{- else }}
    {{- $ca = genCAWithKey (print $service "-ca") 3650 (genPrivateKey "ecdsa") }}
  {{- end }}
  {{- $own := genSignedCertWithKey $service (list "127.0.0.1") $hosts 3650 $ca (genPrivateKey "ecdsa") }}
  {{- $tls = dict "ca.crt" (b64enc $ca.Cert) "ca.key" (b64enc $ca.Key) "tls.crt" (b64enc $own.Cert) "tls.key" (b64enc $own.Key) }}
{{- end }}
---
apiVersion: v1
kind: Secret
type: kubernetes.io/tls
metadata:
  {{- include "driftwindow.metadata" (list . "nats-tls" "reporter") | nindent 2 }}
  annotations:
    driftwindow.io/hosts: {{ join "," $hosts | quote }}
data:
  {{- toYaml $tls | nindent 2 }}
{{- end }}

{{- /* It is here because no other template knows a password that was just generated. */}}
{{- if and .Values.monitoring.dataSource.enabled (include "driftwindow.runsClickHouse" .) }}
---
apiVersion: v1
kind: Secret
metadata:
  {{- include "driftwindow.monitoringMetadata" (list . "data-source" .Values.monitoring.dataSource.labels) | nindent 2 }}
stringData:
  {{ $name }}-{{ .Release.Namespace }}.yaml: |
    apiVersion: 1
    datasources:
      - name: Driftwindow ClickHouse
        uid: driftwindow-clickhouse
        type: grafana-clickhouse-datasource
        jsonData:
          host: {{ $name }}-clickhouse.{{ .Release.Namespace }}.svc
          port: 9000
          protocol: native
          username: grafana
          defaultDatabase: driftwindow
        secureJsonData:
          password: {{ get $data "clickhouse-grafana" | b64dec | default "$CLICKHOUSE_GRAFANA_PASSWORD" | quote }}
{{- end }}
