{{- if or .Values.grafana.enabled .Values.dashboards.labels -}}
apiVersion: v1
kind: ConfigMap
{{ include "pqlab.metadata" (merge (dict "root" . "part" "dashboards") .Values.dashboards) }}
data:
  {{- (.Files.Glob "dashboards/*.json").AsConfig | nindent 2 }}
{{- end }}
