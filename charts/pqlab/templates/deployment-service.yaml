{{- $part := dict "root" . "part" "service" "user" 65532 "account" true "persistence" .Values.persistence -}}
{{- $_ := set $part "checksum" (include (print .Template.BasePath "/configmap-service.yaml") .) -}}
{{- $proxy := .Values.auth.proxy -}}
{{- $env := dict
  "HOME" "/tmp"
  "PQLAB_HOST" "0.0.0.0"
  "PQLAB_DATA" "/data/pqlab"
  "PQLAB_BACKEND" "kubernetes"
  "PQLAB_MAX_RUNS" (int .Values.service.maxRuns)
  "PQLAB_KUBERNETES_VALUES" "/config/testbed.yaml"
  "PQLAB_KUBERNETES_SHAPER" .Values.shaper
  "PQLAB_KUBERNETES_PATIENCE" (int .Values.patienceSeconds)
  "PQLAB_KUBERNETES_OWNER" (printf "%s/%s" .Release.Namespace .Release.Name)
-}}
{{- with .Values.service.jobs }}{{ $_ := set $env "PQLAB_JOBS" (int .) }}{{ end -}}
{{- with include "pqlab.grafanaUrl" . }}{{ $_ := set $env "PQLAB_GRAFANA_URL" (print . "/d/pqlab-run") }}{{ end -}}
{{- if .Values.auth.usersSecret }}{{ $_ := set $env "PQLAB_TOKENS_FILE" "/users/tokens" }}{{ end -}}
{{- if .Values.service.programsConfigMap }}{{ $_ := set $env "PQLAB_PROGRAMS" "/programs" }}{{ end -}}
{{- if ne (empty $proxy.header) (empty $proxy.trusted) -}}
  {{- fail "auth.proxy.header and auth.proxy.trusted go together; set both" -}}
{{- else if and $proxy.header .Values.networkPolicy.enabled (not .Values.networkPolicy.users) -}}
  {{- fail "auth.proxy: name the proxy's pods in networkPolicy.users, or any pod with a trusted address can claim to be any user" -}}
{{- else if $proxy.header -}}
  {{- $_ := merge $env (dict
    "PQLAB_PROXY_HEADER" $proxy.header
    "PQLAB_TRUSTED_PROXIES" (join "," $proxy.trusted)
    "PQLAB_PROXY_ROLE" $proxy.role
    "PQLAB_ADMINS" (join "," $proxy.admins)
  ) -}}
{{- end -}}
{{ include "pqlab.deployment" $part }}
      # It removes its testbeds as it stops.
      terminationGracePeriodSeconds: 120
      containers:
        - {{ include "pqlab.container" $part | indent 10 | trim }}
          command: [pqlab, serve]
          ports:
            - {name: http, containerPort: 8053}
          env:
            - name: ADMIN_TOKEN
              valueFrom: {secretKeyRef: {name: {{ include "pqlab.secret" . | quote }}, key: admin-token}}
            - name: METRICS_TOKEN
              valueFrom: {secretKeyRef: {name: {{ include "pqlab.secret" . | quote }}, key: metrics-token}}
            - {name: PQLAB_TOKENS, value: "admin:admin:$(ADMIN_TOKEN),prometheus:viewer:$(METRICS_TOKEN)"}
            {{- with .Values.postgresql.urlSecret }}
            - name: PQLAB_DATABASE_URL
              valueFrom: {secretKeyRef: {name: {{ quote . }}, key: {{ quote $.Values.postgresql.urlKey }}}}
            {{- end }}
            {{- range $name, $value := mergeOverwrite $env .Values.service.env }}
            - {name: {{ quote $name }}, value: {{ quote $value }}}
            {{- end }}
          {{- include "pqlab.probes" (dict "live" "/healthz" "ready" "/readyz") | nindent 10 }}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
            - {name: config, mountPath: /config}
            {{- if .Values.auth.usersSecret }}
            - {name: users, mountPath: /users}
            {{- end }}
            {{- if .Values.service.programsConfigMap }}
            - {name: programs, mountPath: /programs}
            {{- end }}
      volumes:
        - {{ include "pqlab.dataVolume" $part | indent 10 | trim }}
        - {name: tmp, emptyDir: {}}
        - {name: config, configMap: {name: {{ include "pqlab.name" $part }}}}
        {{- with .Values.auth.usersSecret }}
        - {name: users, secret: {secretName: {{ quote . }}}}
        {{- end }}
        {{- with .Values.service.programsConfigMap }}
        - {name: programs, configMap: {name: {{ quote . }}, defaultMode: 0555}}
        {{- end }}
