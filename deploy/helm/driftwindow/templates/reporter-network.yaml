{{- if .Values.reporter.enabled }}
{{- $values := .Values.reporter }}
apiVersion: v1
kind: Service
metadata:
  {{- include "driftwindow.metadata" (list . "reporter" "reporter") | nindent 2 }}
spec:
  selector:
    {{- include "driftwindow.selector" (list . "reporter") | nindent 4 }}
  ports:
    - {name: ops, port: 8471, targetPort: ops}
    {{- if $values.oidc.issuer }}
    - {name: http, port: 8470, targetPort: http}
    {{- end }}

{{- if include "driftwindow.runsNATS" . }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "driftwindow.metadata" (list . "nats" "nats") | nindent 2 }}
  {{- with .Values.nats.embedded.service.annotations }}
  annotations: {{ toJson . }}
  {{- end }}
spec:
  type: {{ .Values.nats.embedded.service.type }}
  # The reporter is not ready while ClickHouse is away, which is when NATS must take the evidence.
  publishNotReadyAddresses: true
  selector:
    {{- include "driftwindow.selector" (list . "reporter") | nindent 4 }}
  ports:
    - {name: tls-nats, port: 4222, targetPort: nats}
{{- end }}

{{- if $values.ingress.enabled }}
{{- $host := (urlParse $values.publicUrl).hostname }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "driftwindow.metadata" (list . "reporter" "reporter") | nindent 2 }}
  {{- with $values.ingress.annotations }}
  annotations: {{ toJson . }}
  {{- end }}
spec:
  {{- with $values.ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  tls:
    - hosts: [{{ quote $host }}]
      {{- with $values.ingress.tlsSecret }}
      secretName: {{ quote . }}
      {{- end }}
  rules:
    - host: {{ quote $host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: {{ include "driftwindow.name" . }}-reporter, port: {name: http}}
{{- end }}
{{- end }}
