{{- if not .Values.auth.existingSecret }}
{{- $kept := (lookup "v1" "Secret" .Release.Namespace .Release.Name).data | default dict -}}
apiVersion: v1
kind: Secret
{{ include "pqlab.metadata" (dict "root" . "part" "service") }}
data:
  {{- range list "admin-token" "metrics-token" "grafana-password" }}
  {{ . }}: {{ get $kept . | default (randAlphaNum 43 | b64enc) | quote }}
  {{- end }}
{{- end }}
