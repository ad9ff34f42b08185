{{- with .Values.ingress }}
{{- if .enabled }}
{{- $hosts := dict "service" (required "ingress.host: give the name that browsers will use" .host) }}
{{- if and .grafanaHost $.Values.grafana.enabled }}{{ $_ := set $hosts "grafana" .grafanaHost }}{{ end }}
{{- if eq .host .grafanaHost }}{{ fail "ingress.grafanaHost is the same as ingress.host; give Grafana a name of its own" }}{{ end -}}
apiVersion: networking.k8s.io/v1
kind: Ingress
{{ include "pqlab.metadata" (dict "root" $ "part" "service" "annotations" .annotations) }}
spec:
  {{- with .className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with .tlsSecret }}
  tls:
    - {secretName: {{ quote . }}, hosts: {{ values $hosts | sortAlpha | toJson }}}
  {{- end }}
  rules:
    {{- range $part, $host := $hosts }}
    - host: {{ quote $host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: {{ include "pqlab.name" (dict "root" $ "part" $part) }}, port: {name: http}}
    {{- end }}
{{- end }}
{{- end }}
