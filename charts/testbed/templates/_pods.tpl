{{/* What the pods have in common. Unless it says otherwise, a template takes `root` (the chart's context) and `pod` (its short name). */}}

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

{{/* All of a pod but its containers. May take `annotations` and `sysctls`. */}}
{{- define "testbed.pod" -}}
{{- $values := .root.Values -}}
apiVersion: v1
kind: Pod
metadata:
  name: {{ .root.Release.Name }}-{{ .pod }}
  labels:
    {{- include "testbed.labels" .root | nindent 4 }}
    app.kubernetes.io/component: {{ .pod }}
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
  hostname: {{ .pod }}
  {{- if include "testbed.isDriven" .root }}
  dnsPolicy: None
  dnsConfig: {nameservers: [127.0.0.1]}
  {{- else }}
  subdomain: {{ .root.Release.Name }}
  {{- end }}
  securityContext:
    {{- /* OpenShift gives each namespace its own numbers, and refuses any others to a restricted pod. */}}
    {{- if not (and (eq $values.podSecurity "restricted") (.root.Capabilities.APIVersions.Has "security.openshift.io/v1")) }}
    runAsUser: 65532
    runAsGroup: 65532
    {{- end }}
    runAsNonRoot: true
    seccompProfile: {type: RuntimeDefault}
    sysctls:
      - {name: net.ipv4.ip_unprivileged_port_start, value: "53"}
      {{- range $name, $value := .sysctls }}
      - {name: {{ $name }}, value: {{ quote $value }}}
      {{- end }}
  affinity:
    # One node gives a testbed one clock, and no real network under its links.
    podAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
        - weight: 100
          podAffinityTerm:
            topologyKey: kubernetes.io/hostname
            labelSelector:
              matchLabels:
                {{- include "testbed.selector" .root | nindent 16 }}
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

{{/* All of a container but its command. Takes `root`, `name` and `resources` (keys of that value); may take `capability`, `privileged`, and `image` (a key of that value) or `guestImage`. */}}
{{- define "testbed.container" -}}
{{- $values := .root.Values -}}
name: {{ .name }}
{{- $service := default ($values.images.pqdns | replace "pqlab-pqdns" "pqlab-service") $values.images.service }}
image: {{ default (get (merge (dict "service" $service) $values.images) (default "pqdns" .image)) .guestImage | quote }}
imagePullPolicy: {{ $values.images.pullPolicy }}
workingDir: /work
terminationMessagePolicy: FallbackToLogsOnError
{{- $parts := list }}
{{- range .resources }}{{ $parts = append $parts (default dict (get $values.resources .)) }}{{ end }}
resources: {{ include "testbed.resourceSum" $parts }}
volumeMounts:
  - {name: work, mountPath: /work}
  # Knot needs one.
  - {name: work, mountPath: /tmp}
  - {name: testbed, mountPath: /testbed}
securityContext:
  {{- if .privileged }}
  # Only then is /proc/sys writable. A kubelet refuses to set net.ipv4.tcp_fastopen unless it was told that it may.
  privileged: true
  {{- else }}
  allowPrivilegeEscalation: false
  {{- end }}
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

{{/* The sum of several containers' resources. Takes a list. One with no limit adds its request to the first's limit. */}}
{{- define "testbed.resourceSum" -}}
{{- $sum := deepCopy (first .) -}}
{{- range $more := rest . -}}
  {{- range $kind, $amounts := pick $sum "requests" "limits" -}}
    {{- range $name, $amount := $amounts -}}
      {{- $added := dig $kind $name (dig "requests" $name 0 $more) $more -}}
      {{- $total := addf (include "testbed.quantity" $amount) (include "testbed.quantity" $added) -}}
      {{- $_ := set $amounts $name (ternary (printf "%.0fm" (mulf $total 1000)) (printf "%.0f" $total) (eq $name "cpu")) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
{{- toJson $sum -}}
{{- end }}

{{/* A Kubernetes quantity as a plain number. */}}
{{- define "testbed.quantity" -}}
{{- $units := dict "" 1 "m" 0.001 "k" 1e3 "M" 1e6 "G" 1e9 "T" 1e12 "Ki" 1024 "Mi" 1048576 "Gi" 1073741824 "Ti" 1099511627776 -}}
{{- $unit := regexFind "[a-zA-Z]*$" (toString .) -}}
{{- mulf (trimSuffix $unit (toString .)) (required (printf "resources: %v has an unknown unit" .) (get $units $unit)) -}}
{{- end }}
