{{- if and (eq .Values.testbed.podSecurity "restricted") (eq .Values.shaper "builtin") -}}
  {{- fail "the built-in shaper needs NET_ADMIN and NET_RAW, which testbed.podSecurity=restricted gives up; set shaper to auto" -}}
{{- end -}}
{{- if and .Values.networkPolicy.enabled (not (dig "networkPolicy" "enabled" true .Values.testbed)) -}}
  {{- fail "without their own NetworkPolicy, a testbed's pods could not reach each other; turn networkPolicy.enabled off too" -}}
{{- end -}}
{{- $ours := dict
  "images" (pick .Values.images "pqdns" "servers" "pullPolicy" "pullSecrets")
  "metrics" (dict "enabled" (or .Values.prometheus.enabled .Values.monitors.enabled))
  "networkPolicy" (dict "enabled" .Values.networkPolicy.enabled)
-}}
apiVersion: v1
kind: ConfigMap
{{ include "pqlab.metadata" (dict "root" . "part" "service") }}
data:
  testbed.yaml: |
    {{- mergeOverwrite $ours .Values.testbed | toYaml | nindent 4 }}
