{{/* A pod's metadata and the start of its spec. Takes root, component, values, image, user and config. */}}
{{- define "driftwindow.pod" -}}
metadata:
  labels:
    {{- merge (include "driftwindow.labels" (list .root .component) | fromYaml) .values.podLabels | toYaml | nindent 4 }}
  annotations:
    {{- merge (dict "checksum/config" (sha256sum .config)) .values.podAnnotations | toYaml | nindent 4 }}
spec:
  # A Service named driftwindow-nats would set DRIFTWINDOW_NATS_ variables, which are flags.
  enableServiceLinks: false
  securityContext:
    runAsNonRoot: true
    runAsUser: {{ .user }}
    runAsGroup: {{ .user }}
    fsGroup: {{ .user }}
    fsGroupChangePolicy: OnRootMismatch
    seccompProfile: {type: RuntimeDefault}
  {{- with .image.pullSecrets }}
  imagePullSecrets:
    {{- range . }}
    - name: {{ quote . }}
    {{- end }}
  {{- end }}
  {{- range $field, $value := pick .values "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
  {{- if $value }}
  {{ $field }}: {{ toJson $value }}
  {{- end }}
  {{- end }}
{{- end }}

{{/* What every container has. Takes the same. */}}
{{- define "driftwindow.container" -}}
name: {{ .component }}
image: {{ printf "%s:%s" .image.repository (.image.tag | default .root.Chart.AppVersion) | quote }}
imagePullPolicy: {{ .image.pullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
resources: {{ toJson .values.resources }}
{{- end }}

{{- define "driftwindow.probes" -}}
startupProbe:
  httpGet: {path: /healthz, port: ops}
  periodSeconds: 2
  timeoutSeconds: 2
  failureThreshold: 150
livenessProbe:
  httpGet: {path: /healthz, port: ops}
  timeoutSeconds: 5
  failureThreshold: 6
readinessProbe:
  httpGet: {path: /readyz, port: ops}
  timeoutSeconds: 5
{{- end }}

{{/* One file of /etc/driftwindow. Takes its name and a Secret's {name, key}. */}}
{{- define "driftwindow.secretFile" -}}
- secret:
    name: {{ quote (last .).name }}
    items: [{key: {{ quote (last .).key }}, path: {{ first . | quote }}}]
{{- end }}

{{/* The flags, files and variables of a NATS client. Each takes url, user and ca with a program's nats values. */}}
{{- define "driftwindow.natsFlags" -}}
{{- if .ca }}
nats-ca: /etc/driftwindow/nats-ca.crt
{{- end }}
{{- if .credentialsSecret }}
nats-credentials: /etc/driftwindow/nats.creds
{{- end }}
{{- if .certificateSecret }}
nats-cert: /etc/driftwindow/nats-client.crt
nats-key: /etc/driftwindow/nats-client.key
{{- end }}
{{- with .inbox }}
nats-inbox: {{ quote . }}
{{- end }}
{{- end }}

{{- define "driftwindow.natsFiles" -}}
{{- with .ca }}
{{ include "driftwindow.secretFile" (list "nats-ca.crt" .) }}
{{- end }}
{{- with .credentialsSecret }}
{{ include "driftwindow.secretFile" (list "nats.creds" .) }}
{{- end }}
{{- with .certificateSecret }}
{{ include "driftwindow.secretFile" (list "nats-client.crt" (dict "name" . "key" "tls.crt")) }}
{{ include "driftwindow.secretFile" (list "nats-client.key" (dict "name" . "key" "tls.key")) }}
{{- end }}
{{- end }}

{{- define "driftwindow.natsEnv" -}}
{{- if .passwordSecret -}}
- name: NATS_PASSWORD
  valueFrom: {secretKeyRef: {{ toJson .passwordSecret }}}
{{ end -}}
- name: DRIFTWINDOW_NATS_URL
  value: {{ .url | replace "://" (empty .passwordSecret | ternary "://" (printf "://%s:$(NATS_PASSWORD)@" .user)) | quote }}
{{- end }}

{{/* A claim that outlasts the release. Takes the root, a component and its persistence values. */}}
{{- define "driftwindow.claim" -}}
{{- if not (last .).existingClaim }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  {{- include "driftwindow.metadata" (list (first .) (index . 1) (index . 1)) | nindent 2 }}
  annotations: {helm.sh/resource-policy: keep}
spec:
  accessModes: [ReadWriteOnce]
  {{- with (last .).storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests: {storage: {{ quote (last .).size }}}
{{- end }}
{{- end }}
