{{- define "testbed.chaosSelector" -}}
namespaces: [{{ quote .root.Release.Namespace }}]
labelSelectors:
  {{- include "testbed.selector" .root | nindent 2 }}
  app.kubernetes.io/component: {{ .role }}
{{- end }}

{{- if and (eq .Values.shaper "chaos-mesh") .Values.chaos.enabled }}
{{- range $link := include "testbed.links" . | fromJsonArray }}
{{- $loss := and $.Values.chaos.loss .loss }}
{{- if or .delayUs .rateBps $loss }}
{{- if mod (int64 .rateBps) 1000 }}
{{- fail (printf "the %s link's rateBps is %d; Chaos Mesh takes whole kilobits" .name (int64 .rateBps)) }}
{{- end }}
{{- range $direction, $ends := dict "request" (list .asker .server) "reply" (list .server .asker) }}
{{- /* Chaos Mesh refuses any change to a spec, so other figures make another object. */}}
{{- $figures := toJson (list $link.delayUs $link.jitterUs $link.rateBps (default 0 $loss)) }}
---
apiVersion: chaos-mesh.org/v1alpha1
kind: NetworkChaos
metadata:
  name: {{ $.Release.Name }}-{{ $link.name }}-{{ $direction }}-{{ sha256sum $figures | trunc 6 }}
  labels:
    {{- include "testbed.labels" $ | nindent 4 }}
spec:
  # One netem for all three: objects with the same target do not stack.
  action: netem
  direction: to
  mode: all
  selector:
    {{- include "testbed.chaosSelector" (dict "root" $ "role" (first $ends)) | nindent 4 }}
  target:
    mode: all
    selector:
      {{- include "testbed.chaosSelector" (dict "root" $ "role" (last $ends)) | nindent 6 }}
  {{- if $link.delayUs }}
  # Whole microseconds: the daemon takes 0.5ms for no delay.
  delay:
    latency: {{ int64 $link.delayUs }}us
    {{- with $link.jitterUs }}
    jitter: {{ int64 . }}us
    {{- end }}
  {{- end }}
  {{- with $loss }}
  loss:
    loss: {{ mulf . 100 | printf "%.6f" | quote }}
  {{- end }}
  {{- with $link.rateBps }}
  # Its `mbps` would mean bytes.
  rate:
    rate: {{ div (int64 .) 1000 }}kbit
  {{- end }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
