# For one namespace of a cluster that others use too, and that has kube-prometheus-stack:
#
#   helm install pqlab charts/pqlab -n NAMESPACE -f charts/pqlab/values-shared.yaml -f yours.yaml
#
# yours.yaml names the images in your registry, grafana.url, and the Ingress. For a namespace that enforces the
# `baseline` or `restricted` Pod Security level, it also sets testbed.podSecurity to restricted.

service:
  resources:
    requests: {cpu: "1", memory: 2Gi}
    limits: {memory: 4Gi}

persistence:
  size: 50Gi

# Others' pods may hold the room for a while.
patienceSeconds: 600

testbed:
  # A busy node shares CPU by these requests. Memory has limits, which quotas often demand. CPU has none: a
  # limit would add throttling to every latency.
  resources:
    prepare: {requests: {cpu: 50m, memory: 32Mi}, limits: {memory: 256Mi}}
    server: {requests: {cpu: 100m, memory: 128Mi}, limits: {memory: 2Gi}}
    sidecar: {requests: {cpu: 100m, memory: 32Mi}, limits: {memory: 512Mi}}
    resolver: {requests: {cpu: 250m, memory: 128Mi}, limits: {memory: 1Gi}}
    link: {requests: {cpu: 100m, memory: 64Mi}, limits: {memory: 512Mi}}
    control: {requests: {cpu: 20m, memory: 32Mi}, limits: {memory: 256Mi}}
    client: {requests: {cpu: 100m, memory: 32Mi}, limits: {memory: 512Mi}}
    job: {requests: {cpu: "1", memory: 1Gi}, limits: {memory: 4Gi}}

metrics:
  intervalSeconds: 2

prometheus:
  enabled: false
  resources: {limits: {memory: 2Gi}}
monitors:
  enabled: true
  labels: {release: kube-prometheus-stack}

grafana:
  enabled: false
  resources: {limits: {memory: 1Gi}}
dashboards:
  labels: {grafana_dashboard: "1"}

networkPolicy:
  enabled: true
  scrapers:
    - namespaceSelector:
        matchLabels: {kubernetes.io/metadata.name: monitoring}
      podSelector:
        matchLabels: {app.kubernetes.io/name: prometheus}
