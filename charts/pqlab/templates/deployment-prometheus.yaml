{{- if .Values.prometheus.enabled }}
{{- $part := dict "root" . "part" "prometheus" "user" 65534 "account" true "persistence" .Values.prometheus.persistence -}}
{{- $_ := set $part "checksum" (include (print .Template.BasePath "/configmap-prometheus.yaml") .) -}}
{{ include "pqlab.deployment" $part }}
      containers:
        - {{ include "pqlab.container" $part | indent 10 | trim }}
          args:
            - --config.file=/config/prometheus.yml
            - --storage.tsdb.path=/data
            - --storage.tsdb.retention.time={{ .Values.prometheus.retention }}
            - --storage.tsdb.retention.size={{ .Values.prometheus.retentionSize }}
          ports:
            - {name: http, containerPort: 9090}
          {{- include "pqlab.probes" (dict "live" "/-/healthy" "ready" "/-/ready") | nindent 10 }}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: config, mountPath: /config}
            - {name: token, mountPath: /token}
      volumes:
        - {{ include "pqlab.dataVolume" $part | indent 10 | trim }}
        - {name: config, configMap: {name: {{ include "pqlab.name" $part }}}}
        - name: token
          secret:
            secretName: {{ include "pqlab.secret" . | quote }}
            items: [{key: metrics-token, path: metrics-token}]
{{- end }}
