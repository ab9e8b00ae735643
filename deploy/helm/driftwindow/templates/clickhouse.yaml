{{- if include "driftwindow.runsClickHouse" . }}
{{- $name := print (include "driftwindow.name" .) "-clickhouse" }}
{{- $values := .Values.clickhouse.server }}
{{- $config := (.Files.Glob "files/clickhouse/*.xml").AsConfig }}
{{- $pod := dict "root" . "component" "clickhouse" "values" $values "image" $values.image "user" 101 "config" $config }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "driftwindow.metadata" (list . "clickhouse" "clickhouse") | nindent 2 }}
data:
  {{- $config | nindent 2 }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "driftwindow.metadata" (list . "clickhouse" "clickhouse") | nindent 2 }}
spec:
  replicas: 1
  serviceName: {{ $name }}
  selector:
    matchLabels:
      {{- include "driftwindow.selector" (list . "clickhouse") | nindent 6 }}
  template:
    {{- include "driftwindow.pod" $pod | nindent 4 }}
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 60
      containers:
        - {{ include "driftwindow.container" $pod | indent 10 | trim }}
          # The image's entry point would write to the read-only configuration.
          command: [clickhouse-server]
          args: [--config-file=/etc/clickhouse-server/config.xml]
          env:
            - {name: CLICKHOUSE_WATCHDOG_ENABLE, value: "0"}
            - name: REPORTER_PASSWORD
              valueFrom: {secretKeyRef: {{ include "driftwindow.secretRef" (list . $values.reporterPasswordSecret "clickhouse-reporter") }}}
            - name: GRAFANA_PASSWORD
              valueFrom: {secretKeyRef: {{ include "driftwindow.secretRef" (list . $values.grafanaPasswordSecret "clickhouse-grafana") }}}
          ports:
            - {name: http, containerPort: 8123}
            - {name: native, containerPort: 9000}
          startupProbe:
            httpGet: {path: /ping, port: http}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 300
          livenessProbe:
            httpGet: {path: /ping, port: http}
            timeoutSeconds: 5
            failureThreshold: 12
          readinessProbe:
            httpGet: {path: /ping, port: http}
            timeoutSeconds: 5
          volumeMounts:
            - {name: config, mountPath: /etc/clickhouse-server, readOnly: true}
            - {name: data, mountPath: /var/lib/clickhouse}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: config
          configMap: {name: {{ $name }}}
        # A claim of its own can be enlarged, which one from a template cannot.
        - name: data
          persistentVolumeClaim: {claimName: {{ $values.persistence.existingClaim | default $name | quote }}}
        - {name: tmp, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "driftwindow.metadata" (list . "clickhouse" "clickhouse") | nindent 2 }}
spec:
  selector:
    {{- include "driftwindow.selector" (list . "clickhouse") | nindent 4 }}
  ports:
    - {name: http, port: 8123, targetPort: http}
    - {name: native, port: 9000, targetPort: native}
{{- include "driftwindow.claim" (list . "clickhouse" $values.persistence) }}
{{- end }}
