{{- if .Values.grafana.enabled }}
{{- $part := dict "root" . "part" "grafana" "user" 472 -}}
{{- $_ := set $part "checksum" (include (print .Template.BasePath "/configmap-grafana.yaml") .) -}}
{{- $url := include "pqlab.grafanaUrl" . -}}
{{ include "pqlab.deployment" $part }}
      containers:
        - {{ include "pqlab.container" $part | indent 10 | trim }}
          ports:
            - {name: http, containerPort: 3000}
          env:
            - name: GF_SECURITY_ADMIN_PASSWORD
              valueFrom: {secretKeyRef: {name: {{ include "pqlab.secret" . | quote }}, key: grafana-password}}
            - {name: GF_AUTH_ANONYMOUS_ENABLED, value: {{ quote .Values.grafana.anonymous }}}
            - {name: GF_SERVER_ROOT_URL, value: {{ quote $url }}}
            - {name: GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH, value: /dashboards/pqlab-platform.json}
            - {name: GF_DASHBOARDS_MIN_REFRESH_INTERVAL, value: 1s}
            # It has no business outside the cluster.
            - {name: GF_ANALYTICS_REPORTING_ENABLED, value: "false"}
            - {name: GF_ANALYTICS_CHECK_FOR_UPDATES, value: "false"}
            - {name: GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES, value: "false"}
            - {name: GF_NEWS_NEWS_FEED_ENABLED, value: "false"}
            - {name: GF_PLUGINS_PREINSTALL_DISABLED, value: "true"}
          {{- include "pqlab.probes" (dict "live" "/api/health" "ready" "/api/health") | nindent 10 }}
          volumeMounts:
            - {name: data, mountPath: /var/lib/grafana}
            - {name: tmp, mountPath: /tmp}
            - {name: dashboards, mountPath: /dashboards}
            {{- range list "datasources" "dashboards" }}
            - {name: config, mountPath: /etc/grafana/provisioning/{{ . }}/pqlab.yaml, subPath: {{ . }}.yaml}
            {{- end }}
      volumes:
        # All that it shows is provisioned, so it keeps nothing.
        - {name: data, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
        - {name: config, configMap: {name: {{ include "pqlab.name" $part }}}}
        - {name: dashboards, configMap: {name: {{ .Release.Name }}-dashboards}}
{{- end }}
