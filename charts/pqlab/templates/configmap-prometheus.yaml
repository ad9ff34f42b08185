{{- if .Values.prometheus.enabled -}}
apiVersion: v1
kind: ConfigMap
{{ include "pqlab.metadata" (dict "root" . "part" "prometheus") }}
data:
  prometheus.yml: |
    scrape_configs:
      - job_name: pqlab
        scrape_interval: 5s
        authorization: {credentials_file: /token/metrics-token}
        static_configs:
          - targets: ["{{ .Release.Name }}:8053"]
            labels: {namespace: {{ quote .Release.Namespace }}}
      - job_name: pqlab-testbed
        scrape_interval: {{ int .Values.metrics.intervalSeconds }}s
        sample_limit: {{ include "pqlab.sampleLimit" . }}
        kubernetes_sd_configs:
          - role: pod
            namespaces: {names: [{{ quote .Release.Namespace }}]}
            selectors: [{role: pod, label: app.kubernetes.io/name=pqlab-testbed}]
        relabel_configs:
          {{- $rules := .Files.Get "files/testbed-relabelings.yaml" | fromYamlArray | toYaml }}
          {{- $rules | replace "sourceLabels" "source_labels" | replace "targetLabel" "target_label" | nindent 10 }}
{{- end }}
