{{- if .Values.job.enabled }}
{{- $pod := include "testbed.pod" (dict "root" . "pod" "job") | fromYaml }}
{{- $container := include "testbed.container" (dict "root" . "name" "job" "resources" (list "job")) | fromYaml }}
{{- /* pqlab brings the zone, runs pqdns and reads its replies through an agent, and then removes the Job. */}}
{{- $_ := set $container "command" (list "bash" "-c" "trap 'exit 0' TERM; sleep infinity & wait") }}
{{- $_ = set $pod.spec "containers" (list $container) }}
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ .Release.Name }}
  labels:
    {{- include "testbed.labels" . | nindent 4 }}
spec:
  # A zone that ran out of memory once would do so again.
  backoffLimit: 0
  # These two free the node, and its disk, if pqlab is gone.
  activeDeadlineSeconds: {{ int .Values.job.deadlineSeconds }}
  ttlSecondsAfterFinished: 300
  template:
    metadata:
      {{- omit $pod.metadata "name" | toYaml | nindent 6 }}
    spec:
      {{- toYaml $pod.spec | nindent 6 }}
{{- end }}
