{{- if .Values.monitors.enabled }}
{{- $part := dict "root" . "part" "service" "labels" .Values.monitors.labels -}}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
{{ include "pqlab.metadata" $part }}
spec:
  selector:
    matchLabels:
      {{- include "pqlab.selector" $part | nindent 6 }}
  endpoints:
    - port: http
      interval: 5s
      scrapeTimeout: 5s
      authorization:
        credentials: {name: {{ include "pqlab.secret" . | quote }}, key: metrics-token}
      relabelings:
        - {targetLabel: job, replacement: pqlab}
{{- end }}
