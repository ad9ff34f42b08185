{{- $hook := dict "helm.sh/hook" "test" "helm.sh/hook-delete-policy" "before-hook-creation" }}
{{- $part := dict "root" . "part" "test" "user" 65532 "annotations" $hook }}
{{- $resources := dict "requests" (dict "cpu" "20m" "memory" "32Mi") "limits" (dict "memory" "128Mi") -}}
apiVersion: v1
kind: Pod
{{ include "pqlab.metadata" $part }}
spec:
  restartPolicy: Never
  {{- include "pqlab.pod" $part | nindent 2 }}
  containers:
    - {{ include "pqlab.container" (dict "root" . "part" "service" "resources" $resources) | indent 6 | trim }}
      command: [python3, -u, -c, {{ .Files.Get "files/check.py" | toJson }}]
      env:
        - {name: SERVICE, value: "http://{{ .Release.Name }}:8053"}
        - name: ADMIN_TOKEN
          valueFrom: {secretKeyRef: {name: {{ include "pqlab.secret" . | quote }}, key: admin-token}}
        {{- if .Values.prometheus.enabled }}
        - {name: PROMETHEUS, value: "http://{{ .Release.Name }}-prometheus:9090"}
        {{- end }}
        {{- if .Values.grafana.enabled }}
        - {name: GRAFANA, value: "http://{{ .Release.Name }}-grafana:3000"}
        - name: GRAFANA_PASSWORD
          valueFrom: {secretKeyRef: {name: {{ include "pqlab.secret" . | quote }}, key: grafana-password}}
        {{- end }}
