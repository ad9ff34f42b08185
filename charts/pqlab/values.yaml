images:
  service: localhost/pqlab-service:dev
  pqdns: localhost/pqlab-pqdns:dev
  servers: localhost/pqlab-servers:dev
  prometheus: quay.io/prometheus/prometheus:v3.5.0
  grafana: docker.io/grafana/grafana:12.1.1
  pullPolicy: IfNotPresent
  pullSecrets: []

service:
  # Trials side by side, of five pods each. Empty: as many as the namespace's quota has room for up to 12, or 4 without one.
  jobs:
  # Users whose runs go on at once.
  maxRuns: 4
  type: ClusterIP
  # With type NodePort; 0 takes any.
  nodePort: 0
  # A ConfigMap of program files, and the files that they bring. The service reads them as it starts.
  programsConfigMap: ""
  # Further variables. `pqlab serve --help` lists them.
  env: {}
  # No memory limit: signing takes memory in proportion to the zone.
  resources: {requests: {cpu: 200m, memory: 512Mi}}

# Authentication cannot be turned off. The user `admin` always exists.
auth:
  # A Secret with the keys admin-token, metrics-token and grafana-password. Without it the chart makes one, and
  # keeps it through upgrades, which only works where Helm can read the cluster (not under `helm template`).
  existingSecret: ""
  # A Secret whose key `tokens` holds further user:role:token lines, as `pqlab token` prints them.
  usersSecret: ""
  # A proxy that logs users in, and names them in a header. `trusted` holds its addresses or networks.
  # networkPolicy.users must name it, as any pod with such an address could otherwise claim to be any user.
  proxy: {header: "", trusted: [], role: runner, admins: []}

# The data folder: uploads, signed zones, each trial's files, and SQLite unless there is a PostgreSQL.
persistence:
  # False loses the folder with the pod.
  enabled: true
  size: 10Gi
  # Empty takes the cluster's default.
  storageClass: ""
  existingClaim: ""

postgresql:
  # A Secret with an outside PostgreSQL's URL: postgresql://user:password@host/database
  urlSecret: ""
  urlKey: url

ingress:
  enabled: false
  className: ""
  annotations: {}
  host: ""
  # The bundled Grafana's. A name of its own keeps Grafana's pages from the dashboard's credentials.
  grafanaHost: ""
  # A certificate for both names.
  tlsSecret: ""

# auto takes Chaos Mesh where it proves to work, and else the built-in shaper.
shaper: auto
# How long a pod may wait for a node or for a registry that failed, and Chaos Mesh take to inject.
patienceSeconds: 120
# Laid over the values of charts/testbed for every trial: resources, nodeSelector, tolerations...
testbed:
  # The Pod Security level of the namespace. Use `restricted` for `baseline` too. It gives up the built-in
  # shaper, packet and byte counts, round trips, pcap, link.mtu, the tcp settings, and TCP under loss.
  podSecurity: privileged

metrics:
  # 1 or 2, for testbeds, which live for seconds.
  intervalSeconds: 1

prometheus:
  enabled: true
  retention: 15d
  # Keep it below the volume's size.
  retentionSize: 4GB
  persistence: {enabled: true, size: 5Gi, storageClass: "", existingClaim: ""}
  resources: {requests: {cpu: 50m, memory: 256Mi}}

# For a cluster's own Prometheus Operator: a PodMonitor for testbeds, and a ServiceMonitor for the service.
monitors:
  enabled: false
  # kube-prometheus-stack ignores those that lack its `release` label.
  labels: {}

grafana:
  enabled: true
  # Where browsers reach Grafana, bundled or not. Empty: ingress.grafanaHost, or without an Ingress http://localhost:3000.
  url: ""
  # Empty takes the bundled Prometheus.
  prometheusUrl: ""
  # Lets anybody who reaches Grafana view it.
  anonymous: false
  type: ClusterIP
  nodePort: 0
  resources: {requests: {cpu: 50m, memory: 192Mi}}

# For a cluster's own Grafana, which finds the dashboards' ConfigMap by a label such as grafana_dashboard: "1".
dashboards:
  labels: {}
  annotations: {}

networkPolicy:
  enabled: true
  # False keeps measured packets away from a plugin that enforces policies in user space, as kind's does. Testbeds'
  # pods drop all foreign packets themselves. Under podSecurity: restricted they cannot, so their policies stay.
  testbeds: true
  # NetworkPolicy peers that may reach the service and Grafana. Empty lets in all; testbeds still cannot get out.
  users: []
  # Peers that may scrape testbeds and the service, besides the bundled Prometheus.
  scrapers: []

# For the service, Prometheus and Grafana.
nodeSelector: {}
tolerations: []
