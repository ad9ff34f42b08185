{{- if .Values.grafana.enabled }}
{{- $bundled := ternary (printf "http://%s-prometheus:9090" .Release.Name) "" .Values.prometheus.enabled }}
{{- $url := default $bundled .Values.grafana.prometheusUrl -}}
apiVersion: v1
kind: ConfigMap
{{ include "pqlab.metadata" (dict "root" . "part" "grafana") }}
data:
  datasources.yaml: |
    apiVersion: 1
    datasources:
      - name: Prometheus
        uid: prometheus
        type: prometheus
        access: proxy
        isDefault: true
        url: {{ required "grafana.prometheusUrl: without the bundled Prometheus, Grafana needs another's address" $url | quote }}
        jsonData: {timeInterval: {{ int .Values.metrics.intervalSeconds }}s}
  dashboards.yaml: |
    apiVersion: 1
    providers:
      - {name: pqlab, type: file, options: {path: /dashboards}}
{{- end }}
