{{- range compact (list "service" (ternary "prometheus" "" .Values.prometheus.enabled)) }}
---
apiVersion: v1
kind: ServiceAccount
{{ include "pqlab.metadata" (dict "root" $ "part" .) }}
{{- end }}
