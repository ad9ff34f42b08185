{{- if not (include "testbed.isDriven" .) }}
{{- include "testbed.pod" (dict "root" . "pod" "signer") }}
  initContainers:
    - {{ include "testbed.container" (dict "root" . "name" "sign" "image" "service" "resources" (list "job")) | indent 6 | trim }}
      command: [pqlab, compile-chart, /testbed/values.json, {{ quote .Release.Name }}, hosts.tar]
  containers:
    - {{ include "testbed.container" (dict "root" . "name" "serve" "resources" (list "control")) | indent 6 | trim }}
      command: [socat, -U, "TCP4-LISTEN:7009,fork,reuseaddr", "OPEN:hosts.tar,rdonly"]
{{- end }}
