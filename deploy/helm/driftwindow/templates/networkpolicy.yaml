{{- if .Values.networkPolicy.enabled }}
{{- $peers := .Values.networkPolicy }}
{{- $own := dict }}
{{- range list "collector" "reporter" }}
  {{- $_ := set $own . (list (dict "podSelector" (dict "matchLabels" (include "driftwindow.selector" (list $ .) | fromYaml)))) }}
{{- end }}

{{- /* The peers of each port of each component. */}}
{{- $policies := dict }}
{{- if .Values.collector.enabled }}
  {{- $_ := set $policies "collector" (dict "8471" $peers.prometheus) }}
{{- end }}
{{- if .Values.reporter.enabled }}
  {{- $ports := dict "8471" $peers.prometheus }}
  {{- if .Values.reporter.oidc.issuer }}{{ $_ := set $ports "8470" $peers.pages }}{{ end }}
  {{- if include "driftwindow.runsNATS" . }}
    {{- $_ := set $ports "4222" (concat $own.collector (empty .Values.nats.embedded.spokes | ternary list $peers.spokes)) }}
  {{- end }}
  {{- $_ := set $policies "reporter" $ports }}
{{- end }}
{{- if include "driftwindow.runsClickHouse" . }}
  {{- $_ := set $policies "clickhouse" (dict "8123" $peers.grafana "9000" (concat $own.reporter $peers.grafana)) }}
{{- end }}

{{- range $component, $ports := $policies }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "driftwindow.metadata" (list $ $component $component) | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "driftwindow.selector" (list $ $component) | nindent 6 }}
  # ClickHouse calls nobody. The programs call addresses that the chart cannot know.
  policyTypes: [Ingress{{ if eq $component "clickhouse" }}, Egress{{ end }}]
  ingress:
    {{- range $port, $from := $ports }}
    {{- /* A rule with no peers would admit everyone. */}}
    {{- if $from }}
    - ports: [{port: {{ $port }}}]
      from:
        {{- toYaml $from | nindent 8 }}
    {{- end }}
    {{- end }}
{{- end }}
{{- end }}
