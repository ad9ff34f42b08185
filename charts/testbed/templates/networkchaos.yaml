{{- /* Takes `root` and `pods`. */}}
{{- define "testbed.chaosSelector" -}}
namespaces: [{{ quote .root.Release.Namespace }}]
labelSelectors:
  {{- include "testbed.selector" .root | nindent 2 }}
expressionSelectors:
  - {key: app.kubernetes.io/component, operator: In, values: {{ toJson .pods }}}
{{- end }}

{{- if and (eq .Values.shaper "chaos-mesh") .Values.chaos.enabled }}
{{- $links := (include "testbed.plan" . | fromJson).links }}
{{- $objects := dict }}
{{- range $link := $links }}
{{- $loss := and $.Values.chaos.loss .loss }}
{{- /* Links of one kind to one host share an object, unless they would share its rate. */}}
{{- $askers := list }}
{{- range $links }}
{{- if or (eq .name $link.name) (and (not .rateBps) (eq .label $link.label) (eq .server $link.server)) }}
{{- $askers = append $askers .asker }}
{{- end }}
{{- end }}
{{- if and (or .delayUs .rateBps $loss) (eq .asker (first $askers)) }}
{{- /* The daemon numbers a pod's bands in decimal, and tc reads 10 as 16. */}}
{{- range append $askers .server }}
{{- if gt (get (set $objects . (add1 (get $objects .))) .) 6 }}
{{- fail (printf "Chaos Mesh takes six objects for the %s pod, so at most 3 clients can have a rate each; set links.client.rateBps to 0" .) }}
{{- end }}
{{- end }}
{{- if mod (int64 .rateBps) 1000 }}
{{- fail (printf "the %s link's rateBps is %d; Chaos Mesh takes whole kilobits" .name (int64 .rateBps)) }}
{{- end }}
{{- range $direction, $ends := dict "request" (list $askers (list .server)) "reply" (list (list .server) $askers) }}
{{- /* Chaos Mesh refuses any change to a spec, so other figures make another object. */}}
{{- $figures := toJson (list $link.delayUs $link.jitterUs $link.rateBps (default 0 $loss)) }}
---
apiVersion: chaos-mesh.org/v1alpha1
kind: NetworkChaos
metadata:
  name: {{ $.Release.Name }}-{{ $link.name }}-{{ $direction }}-{{ sha256sum $figures | trunc 6 }}
  labels:
    {{- include "testbed.labels" $ | nindent 4 }}
    {{- if $link.loss }}
    # chaos.loss replaces it. Delete it first, or the old and the new together may be more than a pod takes.
    pqlab/lossy: "true"
    {{- end }}
spec:
  # One netem for all three: objects with the same target do not stack.
  action: netem
  direction: to
  mode: all
  selector:
    {{- include "testbed.chaosSelector" (dict "root" $ "pods" (first $ends)) | nindent 4 }}
  target:
    mode: all
    selector:
      {{- include "testbed.chaosSelector" (dict "root" $ "pods" (last $ends)) | nindent 6 }}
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
