{{/* What the pods have in common. Unless it says otherwise, a template takes `root` (the chart's context) and `role`. */}}

{{/* Takes the chart's context. */}}
{{- define "testbed.labels" -}}
app.kubernetes.io/name: pqlab-testbed
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- with .Values.labels }}
{{ toYaml . }}
{{- end }}
{{- end }}

{{/* Takes the chart's context. */}}
{{- define "testbed.selector" -}}
app.kubernetes.io/name: pqlab-testbed
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* Takes the chart's context; gives items of a command. */}}
{{- define "testbed.pqdns" -}}
pqdns{{ range $id, $number := .Values.algorithmNumbers }}, --algorithm-number={{ $id }}={{ int $number }}{{ end }}
{{- end }}

{{/* All of a pod but its containers. May take `annotations` and `sysctls`. */}}
{{- define "testbed.pod" -}}
{{- $values := .root.Values -}}
apiVersion: v1
kind: Pod
metadata:
  name: {{ .root.Release.Name }}-{{ .role }}
  labels:
    {{- include "testbed.labels" .root | nindent 4 }}
    app.kubernetes.io/component: {{ .role }}
  annotations:
    cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
    {{- with merge (default dict .annotations) $values.podAnnotations }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  # A restart would empty a cache, or lose a log, in the middle of a measurement.
  restartPolicy: Never
  terminationGracePeriodSeconds: 2
  automountServiceAccountToken: false
  enableServiceLinks: false
  hostname: {{ .role }}
  {{- if $values.runner.enabled }}
  # So that pqlab's shell can read the kernel's accounts of every daemon.
  shareProcessNamespace: true
  dnsPolicy: None
  dnsConfig: {nameservers: [127.0.0.1]}
  {{- else }}
  subdomain: {{ .root.Release.Name }}
  {{- end }}
  securityContext:
    runAsUser: 65532
    runAsGroup: 65532
    runAsNonRoot: true
    seccompProfile: {type: RuntimeDefault}
    sysctls:
      - {name: net.ipv4.ip_unprivileged_port_start, value: "53"}
      {{- range $name, $value := .sysctls }}
      - {name: {{ $name }}, value: {{ quote $value }}}
      {{- end }}
  affinity:
    {{- if not (hasPrefix "client-" .role) }}
    # One node gives a testbed one clock, and no real network under its links. Further clients go anywhere.
    podAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
        - weight: 100
          podAffinityTerm:
            topologyKey: kubernetes.io/hostname
            labelSelector:
              matchLabels:
                {{- include "testbed.selector" .root | nindent 16 }}
              matchExpressions:
                - {key: app.kubernetes.io/component, operator: In, values: [client, resolver, root, tld, leaf]}
    {{- end }}
    # So a testbed's first pod takes the node with the fewest testbed pods, and the rest follow it.
    podAntiAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
        - weight: 1
          podAffinityTerm:
            topologyKey: kubernetes.io/hostname
            labelSelector:
              matchLabels:
                app.kubernetes.io/name: pqlab-testbed
  nodeSelector: {{ toJson $values.nodeSelector }}
  tolerations: {{ toJson $values.tolerations }}
  {{- with $values.priorityClassName }}
  priorityClassName: {{ quote . }}
  {{- end }}
  {{- with $values.images.pullSecrets }}
  imagePullSecrets:
    {{- range . }}
    - name: {{ quote . }}
    {{- end }}
  {{- end }}
  volumes:
    - name: work
      emptyDir: {}
    - name: testbed
      configMap: {name: {{ .root.Release.Name }}, defaultMode: 0555}
{{- end }}

{{/* All of a container but its command. Takes `root` and `name`; may take `image`, `resources` and `capability`. */}}
{{- define "testbed.container" -}}
{{- $values := .root.Values -}}
name: {{ .name }}
image: {{ get $values.images (default "pqdns" .image) | quote }}
imagePullPolicy: {{ $values.images.pullPolicy }}
workingDir: /work
terminationMessagePolicy: FallbackToLogsOnError
resources: {{ get $values.resources (default .name .resources) | default dict | toJson }}
volumeMounts:
  - {name: work, mountPath: /work}
  # Knot needs one.
  - {name: work, mountPath: /tmp}
  - {name: testbed, mountPath: /testbed}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  {{- if .capability }}
  # Kubernetes gives an added capability to no other user.
  runAsUser: 0
  runAsNonRoot: false
  capabilities: {drop: [ALL], add: [{{ .capability }}]}
  {{- else }}
  capabilities: {drop: [ALL]}
  {{- end }}
{{- end }}

{{/* The init containers of every host. */}}
{{- define "testbed.network" -}}
{{- $values := .root.Values -}}
{{- $mode := include "testbed.linkMode" . -}}
{{- $wires := ne $values.podSecurity "restricted" -}}
- {{ include "testbed.container" (dict "root" .root "name" "prepare" "capability" (ternary "NET_ADMIN" "" $wires)) | indent 2 | trim }}
  command: [/testbed/prepare.sh, {{ .role }}]
  env:
    - {name: SERVICE, value: {{ ternary "" .root.Release.Name $values.runner.enabled | quote }}}
    - {name: WIRING, value: {{ ternary (default "routes" $mode) "" $wires | quote }}}
    - {name: TCP_OPTIONS, value: congctl {{ $values.tcp.congestionControl }} initcwnd {{ int $values.tcp.initialWindow }}}
{{- if $mode }}
- {{ include "testbed.container" (dict "root" .root "name" "link" "capability" "NET_RAW") | indent 2 | trim }}
  restartPolicy: Always
  command: [/testbed/daemon.sh, link, pqdns, link, --config=link.json]
{{- end }}
{{- end }}

{{/* A container's port for Prometheus, if metrics are on. Takes the chart's context. */}}
{{- define "testbed.metricsPorts" -}}
ports: [{{ if .Values.metrics.enabled }}{name: metrics, containerPort: 9153}{{ end }}]
{{- end }}

{{/* The same for a sidecar, which shares the pod's address. */}}
{{- define "testbed.sidecarPorts" -}}
ports: [{{ if .Values.metrics.enabled }}{name: metrics-sidecar, containerPort: 9154}{{ end }}]
{{- end }}
