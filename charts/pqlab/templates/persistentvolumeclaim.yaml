{{- $claims := dict "service" .Values.persistence }}
{{- if .Values.prometheus.enabled }}{{ $_ := set $claims "prometheus" .Values.prometheus.persistence }}{{ end }}
{{- range $name, $claim := $claims }}
{{- if and .enabled (not .existingClaim) }}
{{- /* The results outlive the release. The live view does not. */}}
{{- $annotations := ternary (dict "helm.sh/resource-policy" "keep") dict (eq $name "service") }}
---
apiVersion: v1
kind: PersistentVolumeClaim
{{ include "pqlab.metadata" (dict "root" $ "part" $name "annotations" $annotations) }}
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: {{ quote .size }}}}
  {{- with .storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
{{- end }}
{{- end }}
