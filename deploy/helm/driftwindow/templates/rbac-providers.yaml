{{- $values := .Values.collector }}
{{- $namespace := $values.rbac.crossplaneNamespace }}
{{- if and $values.enabled $values.kubernetes $values.rbac.create }}
{{- $role := printf "%s:%s-collector-providers" .Release.Namespace (include "driftwindow.name" .) }}
{{- $scopes := dict "Cluster" "" }}
{{- /* A Role in a namespace that is not there would fail the release. Without a cluster, lookup finds none at all. */}}
{{- if and $namespace (or (lookup "v1" "Namespace" "" $namespace) (not (lookup "v1" "Namespace" "" "kube-system"))) }}
  {{- $_ := set $scopes "" $namespace }}
{{- end }}
{{- range $prefix, $in := $scopes }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $prefix }}Role
metadata:
  name: {{ quote $role }}
  {{- with $in }}
  namespace: {{ quote . }}
  {{- end }}
  labels:
    {{- include "driftwindow.labels" (list $ "collector") | nindent 4 }}
rules:
  {{- if $in }}
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [list]
  - apiGroups: [""]
    resources: [serviceaccounts]
    verbs: [list]
  {{- else }}
  - apiGroups: [pkg.crossplane.io]
    resources: [providers, providerrevisions, deploymentruntimeconfigs]
    verbs: [list]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $prefix }}RoleBinding
metadata:
  name: {{ quote $role }}
  {{- with $in }}
  namespace: {{ quote . }}
  {{- end }}
  labels:
    {{- include "driftwindow.labels" (list $ "collector") | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $prefix }}Role, name: {{ quote $role }}}
subjects:
  - {kind: ServiceAccount, namespace: {{ $.Release.Namespace | quote }}, name: {{ include "driftwindow.serviceAccount" $ | quote }}}
{{- end }}
{{- end }}
