{{- if not (include "testbed.isDriven" .) }}
{{- $hook := dict "helm.sh/hook" "test" "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded" }}
{{- include "testbed.pod" (dict "root" . "pod" "test" "annotations" $hook) }}
  containers:
    - {{ include "testbed.container" (dict "root" . "name" "test" "resources" (list "client")) | indent 6 | trim }}
      command: [sh, -c, '/testbed/prepare.sh test "$0" && exec /testbed/validate.sh queries', signer.{{ .Release.Name }}]
{{- end }}
