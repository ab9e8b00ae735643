{{- with .Values.monitoring.serviceMonitor }}
{{- if .enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "driftwindow.monitoringMetadata" (list $ "metrics" dict) | nindent 2 }}
spec:
  namespaceSelector:
    matchNames: [{{ $.Release.Namespace | quote }}]
  selector:
    matchLabels:
      {{- omit (include "driftwindow.selector" (list $ "any") | fromYaml) "app.kubernetes.io/component" | toYaml | nindent 6 }}
  endpoints:
    - port: ops
      interval: {{ .interval }}
      scrapeTimeout: {{ .scrapeTimeout }}
      relabelings: {{ toJson .relabelings }}
      metricRelabelings: {{ toJson .metricRelabelings }}
{{- end }}
{{- end }}

{{- /* The rest is about the reporter, whose absence from a spoke would page someone.
The files are not templates, so their own double braces stay as they are. */}}
{{- if .Values.reporter.enabled }}
{{- $pages := .Values.reporter.publicUrl | default "http://127.0.0.1:8470" | trimSuffix "/" }}

{{- if .Values.monitoring.prometheusRule.enabled }}
{{- $rules := .Files.Get "files/rules.yaml" | replace "http://127.0.0.1:8470" $pages }}
{{- with .Values.monitoring.prometheusRule.runbookUrl }}
  {{- $rules = replace "https://github.com/driftwindow/driftwindow/blob/main/docs/runbooks.md" . $rules }}
{{- end }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "driftwindow.monitoringMetadata" (list . "alerts" dict) | nindent 2 }}
spec:
  {{- $rules | nindent 2 }}
{{- end }}

{{- if .Values.monitoring.dashboards.enabled }}
{{- range $path, $_ := .Files.Glob "files/dashboards/*.json" }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "driftwindow.monitoringMetadata" (list $ (base $path | trimSuffix ".json") $.Values.monitoring.dashboards.labels) | nindent 2 }}
  {{- with $.Values.monitoring.dashboards.annotations }}
  annotations: {{ toJson . }}
  {{- end }}
data:
  driftwindow-{{ base $path }}: |
    {{- $.Files.Get $path | replace "http://127.0.0.1:8470" $pages | trim | nindent 4 }}
{{- end }}
{{- end }}
{{- end }}
