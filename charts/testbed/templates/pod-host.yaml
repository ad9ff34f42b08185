{{- /* A container's command. Takes `root`, and the `folder` of its agent. */}}
{{- define "testbed.agent" -}}
{{- if include "testbed.isDriven" .root -}}
# pqlab starts the agent, through `kubectl exec`.
command: [bash, -c, "trap 'exit 0' TERM; sleep infinity & wait"]
{{- else -}}
command: [pqdns, agent, --folder={{ .folder }}, --script=script.jsonl]
# Unlike a readiness probe, it stops once it has passed.
startupProbe:
  exec:
    command: [test, -e, {{ .folder }}/ready]
  periodSeconds: 1
  timeoutSeconds: 10
  failureThreshold: 300
{{- end }}
{{- end }}

{{- range $host := (include "testbed.plan" . | fromJson).hosts }}
{{- $sysctls := dict "net.ipv4.ip_local_port_range" (printf "%d %d" (int (first .ports)) (int (last .ports))) }}
{{- $capability := ternary "" "NET_ADMIN" (eq $.Values.podSecurity "restricted") }}
{{- $resources := get (dict "client" (list "client") "resolver" (list "resolver" "sidecar" "control") "server" (list "server" "sidecar")) .role }}
---
{{ include "testbed.pod" (dict "root" $ "pod" .name "sysctls" $sysctls) }}
  initContainers:
    - {{ include "testbed.container" (dict "root" $ "name" "prepare" "image" .image "resources" (list "prepare") "capability" $capability "privileged" .fastOpen) | indent 6 | trim }}
      command: [/testbed/prepare.sh, {{ quote .name }}, {{ ternary "" (print "signer." $.Release.Name) (not (empty (include "testbed.isDriven" $))) | quote }}, {{ ternary "" "lend" (empty .guestImages) | quote }}]
  containers:
    - {{ include "testbed.container" (dict "root" $ "name" .role "image" .image "resources" $resources) | indent 6 | trim }}
      {{- include "testbed.agent" (dict "root" $ "folder" ".") | nindent 6 }}
      {{- if and $.Values.metrics.enabled .metricsPorts }}
      ports:
        {{- range $name, $port := .metricsPorts }}
        - {name: {{ $name }}, containerPort: {{ int $port }}}
        {{- end }}
      {{- end }}
    {{- range $number, $image := .guestImages }}
    - {{ include "testbed.container" (dict "root" $ "name" (print "guest-" $number) "guestImage" $image "resources" (list (first $resources))) | indent 6 | trim }}
      # It idles on its input, as the image may have no shell. pqlab starts another, through `kubectl exec`.
      command: [/work/runtime/loader, --library-path, /work/runtime, /work/runtime/pqdns, agent, --folder=.]
      stdin: true
    {{- end }}
    {{- if include "testbed.hasTap" (dict "root" $ "host" $host) }}
    - {{ include "testbed.container" (dict "root" $ "name" "link" "resources" (list "link") "capability" "NET_RAW") | indent 6 | trim }}
      {{- include "testbed.agent" (dict "root" $ "folder" "link") | nindent 6 }}
    {{- end }}
{{- end }}
