{{- if not .Values.job.enabled }}
{{- $host := dict "root" . "role" "resolver" "sysctls" (dict "net.ipv4.ip_local_port_range" "10000 65535") }}
{{- include "testbed.pod" $host }}
  initContainers:
    {{- include "testbed.network" $host | nindent 4 }}
    {{- if not .Values.runner.preflight }}
    - {{ include "testbed.container" (dict "root" . "name" "sidecar") | indent 6 | trim }}
      restartPolicy: Always
      command: [/testbed/daemon.sh, sidecar, {{ include "testbed.pqdns" . }}, resolver-sidecar, --config=sidecar.json]
      args: [{{ if .Values.metrics.enabled }}"--metrics=0.0.0.0:9154"{{ end }}]
      {{ include "testbed.sidecarPorts" . }}
    {{- end }}
  containers:
    {{- if not .Values.runner.preflight }}
    - {{ include "testbed.container" (dict "root" . "name" "resolver") | indent 6 | trim }}
      command: [/testbed/daemon.sh, resolver, {{ include "testbed.pqdns" . }}, resolver]
      args:
        # Loopback too, for `kubectl port-forward`.
        - --listen=0.0.0.0:53
        - --sidecar=sidecar.sock
        - --control=control.sock
        - --root-server={{ .Values.runner.rootAddress }}
        - --trust-anchor=anchor
        {{- if not .Values.sigTag }}
        - --no-sig-tag
        {{- end }}
        {{- if .Values.metrics.enabled }}
        - --metrics=0.0.0.0:9153
        {{- end }}
      {{ include "testbed.metricsPorts" . }}
      env:
        - {name: AWAIT_SOCKET, value: sidecar.sock}
      {{- if not .Values.runner.enabled }}
      startupProbe:
        exec:
          command: [test, -S, control.sock]
        periodSeconds: 1
        timeoutSeconds: 10
        failureThreshold: 300
      {{- end }}
    {{- end }}
    # Answers calibration probes, and offers the control sockets of the resolver and of `pqdns link` to the clients.
    - {{ include "testbed.container" (dict "root" . "name" "control") | indent 6 | trim }}
      command: [sh, -c]
      args:
        - >-
          socat TCP4-LISTEN:7008,fork,reuseaddr UNIX-CONNECT:control.sock &
          socat TCP4-LISTEN:7010,fork,reuseaddr UNIX-CONNECT:link.sock &
          exec /testbed/daemon.sh echo pqdns echo
{{- end }}
