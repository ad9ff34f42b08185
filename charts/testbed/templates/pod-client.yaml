{{- range $index, $link := include "testbed.links" . | fromJsonArray }}
{{- if eq .server "resolver" }}
{{- /* A query is known by its port and ID, so no two clients may have a port in common. */}}
{{- $firstPort := add 32768 (mul 1000 $index) }}
{{- $sysctls := dict "net.ipv4.ip_local_port_range" (printf "%d %d" $firstPort (add $firstPort 999)) }}
{{- $host := dict "root" $ "role" .asker "sysctls" $sysctls }}
{{- /* A person wants dig, and the preflight wants the name servers' versions. */}}
{{- $image := ternary "pqdns" "servers" (and $.Values.runner.enabled (not $.Values.runner.preflight)) }}
---
{{ include "testbed.pod" $host }}
  initContainers:
    {{- include "testbed.network" $host | nindent 4 }}
  containers:
    - {{ include "testbed.container" (dict "root" $ "name" "client" "image" $image) | indent 6 | trim }}
      {{- if and $.Values.runner.enabled (not $.Values.runner.preflight) }}
      {{ include "testbed.metricsPorts" $ }}
      {{- end }}
      command: [sh, -c]
      args:
        - >-
          resolver=$(sed -n 's/^resolver //p' addresses);
          socat UNIX-LISTEN:link.sock,fork "TCP4:$resolver:7010" &
          exec /testbed/daemon.sh client socat UNIX-LISTEN:control.sock,fork "TCP4:$resolver:7008"
{{- end }}
{{- end }}
