{{- range compact (list "service" (ternary "prometheus" "" .Values.prometheus.enabled)) }}
{{- $part := dict "root" $ "part" . }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
{{ include "pqlab.metadata" $part }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ include "pqlab.name" $part }}}
subjects:
  - {kind: ServiceAccount, name: {{ include "pqlab.name" $part }}, namespace: {{ quote $.Release.Namespace }}}
{{- end }}
