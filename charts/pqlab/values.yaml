# values.schema.json describes every value, and docs/reference/chart-values.md shows the same as a table.
images:
  service: localhost/pqlab-service:dev
  pqdns: localhost/pqlab-pqdns:dev
  servers: localhost/pqlab-servers:dev
  prometheus: quay.io/prometheus/prometheus:v3.5.0
  grafana: docker.io/grafana/grafana:12.1.1
  pullPolicy: IfNotPresent
  pullSecrets: []

service:
  jobs:
  maxRuns: 4
  type: ClusterIP
  nodePort: 0
  programsConfigMap: ""
  env: {}
  resources: {requests: {cpu: 200m, memory: 512Mi}}

auth:
  existingSecret: ""
  usersSecret: ""
  proxy: {header: "", trusted: [], role: runner, admins: []}

persistence:
  enabled: true
  size: 10Gi
  storageClass: ""
  existingClaim: ""

postgresql:
  urlSecret: ""
  urlKey: url

ingress:
  enabled: false
  className: ""
  annotations: {}
  host: ""
  grafanaHost: ""
  tlsSecret: ""

shaper: auto
patienceSeconds: 120
testbed:
  podSecurity: privileged

metrics:
  intervalSeconds: 1

prometheus:
  enabled: true
  retention: 15d
  retentionSize: 4GB
  persistence: {enabled: true, size: 5Gi, storageClass: "", existingClaim: ""}
  resources: {requests: {cpu: 50m, memory: 256Mi}}

monitors:
  enabled: false
  labels: {}

grafana:
  enabled: true
  url: ""
  prometheusUrl: ""
  anonymous: false
  type: ClusterIP
  nodePort: 0
  resources: {requests: {cpu: 50m, memory: 192Mi}}

dashboards:
  labels: {}
  annotations: {}

networkPolicy:
  enabled: true
  testbeds: true
  users: []
  scrapers: []

nodeSelector: {}
tolerations: []
