{{- if .Values.networkPolicy.enabled }}
{{- $peer := dict }}
{{- range list "prometheus" "grafana" "test" }}
  {{- $labels := include "pqlab.selector" (dict "root" $ "part" .) | fromYaml }}
  {{- $_ := set $peer . (dict "podSelector" (dict "matchLabels" $labels)) }}
{{- end }}
{{- $users := .Values.networkPolicy.users }}
{{- $scrapers := append .Values.networkPolicy.scrapers $peer.prometheus -}}
# In force before any testbed exists: nothing leaves one, and only scrapes enter. Each testbed's own policy then
# lets its pods reach each other.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "pqlab.metadata" (dict "root" . "part" "testbeds") }}
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: pqlab-testbed
      {{- if not (include "pqlab.fencesTestbeds" .) }}
      # It sends nothing that is measured, and does not fence itself in.
      app.kubernetes.io/component: job
      {{- end }}
  policyTypes: [Ingress, Egress]
  ingress:
    - from: {{ toJson $scrapers }}
      ports: [{port: 9153}, {port: 9154}]
{{- $sources := dict }}
{{- if .Values.prometheus.enabled }}
  {{- /* It has no authentication. */}}
  {{- $_ := set $sources "prometheus" (list $peer.grafana $peer.test) }}
{{- end }}
{{- if $users }}
  {{- $_ := set $sources "service" (concat $users $scrapers (list $peer.test)) }}
  {{- if .Values.grafana.enabled }}{{ $_ := set $sources "grafana" (append $users $peer.test) }}{{ end }}
{{- end }}
{{- range $name, $from := $sources }}
{{- $part := dict "root" $ "part" $name }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "pqlab.metadata" $part }}
spec:
  podSelector:
    matchLabels:
      {{- include "pqlab.selector" $part | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - from: {{ toJson $from }}
      ports: [{port: http}]
{{- end }}
{{- end }}
