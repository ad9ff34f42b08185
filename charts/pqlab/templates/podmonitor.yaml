{{- if .Values.monitors.enabled -}}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
{{ include "pqlab.metadata" (dict "root" . "part" "testbeds" "labels" .Values.monitors.labels) }}
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: pqlab-testbed
  sampleLimit: {{ include "pqlab.sampleLimit" . }}
  podMetricsEndpoints:
    {{- range list "metrics" "metrics-sidecar" }}
    - port: {{ . }}
      interval: {{ int $.Values.metrics.intervalSeconds }}s
      scrapeTimeout: {{ int $.Values.metrics.intervalSeconds }}s
      relabelings: {{ $.Files.Get "files/testbed-relabelings.yaml" | fromYamlArray | toJson }}
    {{- end }}
{{- end }}
