apiVersion: rbac.authorization.k8s.io/v1
kind: Role
{{ include "pqlab.metadata" (dict "root" . "part" "service") }}
rules:
  # A Helm release per trial. Helm keeps its records in Secrets.
  - apiGroups: [""]
    resources: [pods, configmaps, secrets]
    verbs: &manage [get, list, watch, create, update, patch, delete]
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: *manage
  # Every kind but resolution runs as a Job.
  - apiGroups: [batch]
    resources: [jobs]
    verbs: *manage
  {{- /* Nobody can grant a right that they lack, and a namespace's administrator may lack this one. */}}
  {{- if has .Values.shaper (list "auto" "chaos-mesh") }}
  - apiGroups: [chaos-mesh.org]
    resources: [networkchaos]
    verbs: *manage
  {{- end }}
  # A shell in each pod brings its zone, runs its probes and fetches its records.
  - apiGroups: [""]
    resources: [pods/exec]
    verbs: [get, create]
  # To say why a pod does not start, and to run no more trials at once than fit.
  - apiGroups: [""]
    resources: [events, resourcequotas]
    verbs: [list]
{{- if .Values.prometheus.enabled }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
{{ include "pqlab.metadata" (dict "root" . "part" "prometheus") }}
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch]
{{- end }}
