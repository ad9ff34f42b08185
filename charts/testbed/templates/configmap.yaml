apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
  labels:
    {{- include "testbed.labels" . | nindent 4 }}
data:
  {{- (.Files.Glob "files/*.sh").AsConfig | nindent 2 }}
  {{- if not (include "testbed.isDriven" .) }}
  # For the signer.
  values.json: {{ set (deepCopy .Values) "plan" (include "testbed.plan" . | fromJson) | toJson | quote }}
  {{- end }}
