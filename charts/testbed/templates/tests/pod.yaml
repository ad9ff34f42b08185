{{- if not .Values.runner.enabled }}
{{- $hook := dict "helm.sh/hook" "test" "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded" }}
{{- include "testbed.pod" (dict "root" . "role" "test" "annotations" $hook) }}
  containers:
    - {{ include "testbed.container" (dict "root" . "name" "test" "resources" "client") | indent 6 | trim }}
      command: [/testbed/validate.sh, resolver.{{ .Release.Name }}, {{ quote .Values.zones.leaf.origin }}]
{{- end }}
