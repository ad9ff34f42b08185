{{- if and (eq .Values.testbed.podSecurity "restricted") (eq .Values.shaper "builtin") -}}
  {{- fail "the built-in shaper needs NET_ADMIN and NET_RAW, which testbed.podSecurity=restricted gives up; set shaper to auto" -}}
{{- end -}}
{{- if and (include "pqlab.fencesTestbeds" .) (not (dig "networkPolicy" "enabled" true .Values.testbed)) -}}
  {{- fail "without their own NetworkPolicy, a testbed's pods could not reach each other; turn networkPolicy.testbeds off instead" -}}
{{- end -}}
{{- $ours := dict
  "images" (pick .Values.images "pqdns" "servers" "pullPolicy" "pullSecrets")
  "metrics" (dict "enabled" (or .Values.prometheus.enabled .Values.monitors.enabled))
  "networkPolicy" (dict "enabled" (not (empty (include "pqlab.fencesTestbeds" .))))
-}}
apiVersion: v1
kind: ConfigMap
{{ include "pqlab.metadata" (dict "root" . "part" "service") }}
data:
  testbed.yaml: |
    {{- mergeOverwrite $ours .Values.testbed | toYaml | nindent 4 }}
