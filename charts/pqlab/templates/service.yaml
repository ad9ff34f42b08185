{{- range $name, $port := dict "service" 8053 "prometheus" 9090 "grafana" 3000 }}
{{- $values := get $.Values $name }}
{{- if or (eq $name "service") $values.enabled }}
{{- $part := dict "root" $ "part" $name }}
---
apiVersion: v1
kind: Service
{{ include "pqlab.metadata" $part }}
spec:
  type: {{ default "ClusterIP" $values.type }}
  selector:
    {{- include "pqlab.selector" $part | nindent 4 }}
  ports:
    - name: http
      port: {{ $port }}
      targetPort: http
      {{- with $values.nodePort }}
      nodePort: {{ int . }}
      {{- end }}
{{- end }}
{{- end }}
