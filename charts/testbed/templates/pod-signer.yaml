{{- if not .Values.runner.enabled }}
{{- include "testbed.pod" (dict "root" . "role" "signer") }}
  initContainers:
    - {{ include "testbed.container" (dict "root" . "name" "sign" "resources" "server") | indent 6 | trim }}
      command: [/testbed/sign.sh, {{ int .Values.names | quote }}, {{ .Values.denial }}, {{ include "testbed.pqdns" . }}]
  containers:
    - {{ include "testbed.container" (dict "root" . "name" "serve" "resources" "control") | indent 6 | trim }}
      command: [socat, -U, "TCP4-LISTEN:7009,fork,reuseaddr", "OPEN:hosts.tar,rdonly"]
{{- end }}
