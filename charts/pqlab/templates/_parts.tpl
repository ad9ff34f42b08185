{{/* What the parts have in common. A template takes `root` (the chart's context) and `part`, unless it says otherwise. */}}

{{- define "pqlab.name" -}}
{{ .root.Release.Name }}{{ if ne .part "service" }}-{{ .part }}{{ end }}
{{- end }}

{{- define "pqlab.selector" -}}
app.kubernetes.io/name: pqlab
app.kubernetes.io/instance: {{ .root.Release.Name | quote }}
app.kubernetes.io/component: {{ .part }}
{{- end }}

{{/* May take `name`, `labels` and `annotations`. */}}
{{- define "pqlab.metadata" -}}
metadata:
  name: {{ default (include "pqlab.name" .) .name }}
  namespace: {{ .root.Release.Namespace | quote }}
  labels:
    {{- include "pqlab.selector" . | nindent 4 }}
    app.kubernetes.io/managed-by: {{ .root.Release.Service }}
    {{- with .labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
  {{- with .annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}

{{/* A pod's spec but for its containers and volumes, within the `restricted` level. Takes `user`; may take `account`. */}}
{{- define "pqlab.pod" -}}
{{- if .account -}}
serviceAccountName: {{ include "pqlab.name" . }}
{{- else -}}
automountServiceAccountToken: false
{{- end }}
# A Service named pqlab would set PQLAB_PORT, which is one of the service's options.
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  {{- /* OpenShift gives each namespace its own numbers, and refuses any others. */}}
  {{- if not (.root.Capabilities.APIVersions.Has "security.openshift.io/v1") }}
  runAsUser: {{ .user }}
  runAsGroup: {{ .user }}
  fsGroup: {{ .user }}
  {{- end }}
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}
nodeSelector: {{ toJson .root.Values.nodeSelector }}
tolerations: {{ toJson .root.Values.tolerations }}
{{- with .root.Values.images.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- end }}

{{/* A Deployment up to its pod's containers. Takes `checksum`, of its configuration, and what pqlab.pod does. */}}
{{- define "pqlab.deployment" -}}
apiVersion: apps/v1
kind: Deployment
{{ include "pqlab.metadata" . }}
spec:
  # One process owns a data folder, so the old pod goes before the new one comes.
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels:
      {{- include "pqlab.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "pqlab.selector" . | nindent 8 }}
      annotations:
        pqlab/configuration: {{ sha256sum .checksum }}
    spec:
      {{- include "pqlab.pod" . | nindent 6 }}
{{- end }}

{{/* May take `resources`, in place of the part's own. */}}
{{- define "pqlab.container" -}}
name: {{ .part }}
image: {{ get .root.Values.images .part | quote }}
imagePullPolicy: {{ .root.Values.images.pullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
resources: {{ default (get .root.Values .part).resources .resources | toJson }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}

{{/* Takes `live` and `ready`, two paths. They are patient: signing a zone can keep every core busy. */}}
{{- define "pqlab.probes" -}}
startupProbe: {httpGet: {path: {{ .ready }}, port: http}, periodSeconds: 1, timeoutSeconds: 10, failureThreshold: 600}
readinessProbe: {httpGet: {path: {{ .ready }}, port: http}, periodSeconds: 5, timeoutSeconds: 10, failureThreshold: 6}
livenessProbe: {httpGet: {path: {{ .live }}, port: http}, periodSeconds: 20, timeoutSeconds: 20, failureThreshold: 6}
{{- end }}

{{/* Takes `persistence`. */}}
{{- define "pqlab.dataVolume" -}}
name: data
{{- if .persistence.enabled }}
persistentVolumeClaim: {claimName: {{ default (include "pqlab.name" .) .persistence.existingClaim | quote }}}
{{- else }}
emptyDir: {}
{{- end }}
{{- end }}

{{/* The templates below take the chart's context. */}}

{{- define "pqlab.secret" -}}
{{ default .Release.Name .Values.auth.existingSecret }}
{{- end }}

{{- define "pqlab.fencesTestbeds" -}}
{{- $policy := .Values.networkPolicy -}}
{{- if and $policy.enabled (or $policy.testbeds (eq .Values.testbed.podSecurity "restricted")) }}true{{ end -}}
{{- end }}

{{/* Empty if there is no Grafana that the dashboard's users can reach. */}}
{{- define "pqlab.grafanaUrl" -}}
{{- $ingress := .Values.ingress -}}
{{- if .Values.grafana.url -}}
{{ trimSuffix "/" .Values.grafana.url }}
{{- else if and .Values.grafana.enabled $ingress.enabled $ingress.grafanaHost -}}
http{{ if $ingress.tlsSecret }}s{{ end }}://{{ $ingress.grafanaHost }}
{{- else if and .Values.grafana.enabled (not $ingress.enabled) -}}
http://localhost:3000
{{- end -}}
{{- end }}

{{/* Several times what any process of a testbed exposes. */}}
{{- define "pqlab.sampleLimit" }}2000{{ end }}
