{{- if not (include "testbed.isDriven" .) }}
# Names each pod ROLE.RELEASE. Headless, because both shapers know a link by its pods' own addresses.
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}
  labels:
    {{- include "testbed.labels" . | nindent 4 }}
spec:
  clusterIP: None
  # The pods look each other up before any is ready.
  publishNotReadyAddresses: true
  selector:
    {{- include "testbed.selector" . | nindent 4 }}
{{- end }}
