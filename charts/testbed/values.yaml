# values.schema.json describes every value, and docs/reference/chart-values.md shows the same as a table.
images:
  pqdns: localhost/pqlab-pqdns:dev
  servers: localhost/pqlab-servers:dev
  service: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

algorithm: ml-dsa-44
delivery: tcp-fallback
keyDelivery: inline
keyChunkSize: 60000
signing: offline
atrDelayUs: 10000
kem: ml-kem-512
algorithmNumbers: {}
denial: nsec
maxUdpSize: 1232
serverSidecar: true
sigTag: true
names: 20
zones:
  root: {origin: .}
  tld: {origin: test.}
  leaf: {origin: example.test.}
resolverSidecar: {}
clients: 1

shaper: builtin
chaos:
  enabled: false
  loss: true
link: {delayUs: 10000, jitterUs: 0, rateBps: 100000000, loss: 0, mtu: 1500, seed: 1}
links: {}
tcp: {congestionControl: reno, initialWindow: 10, mss: 0}
pcap: false
metrics: {enabled: false}

podSecurity: privileged
networkPolicy:
  enabled: true
  ingress: []

resources:
  prepare: {requests: {cpu: 10m, memory: 16Mi}}
  server: {requests: {cpu: 20m, memory: 48Mi}}
  sidecar: {requests: {cpu: 10m, memory: 16Mi}}
  resolver: {requests: {cpu: 20m, memory: 32Mi}}
  link: {requests: {cpu: 10m, memory: 48Mi}}
  control: {requests: {cpu: 5m, memory: 16Mi}}
  client: {requests: {cpu: 10m, memory: 16Mi}}
  job: {requests: {cpu: 100m, memory: 64Mi}}
nodeSelector: {}
tolerations: []
priorityClassName: ""
labels: {}
podAnnotations: {}

plan: {}
job: {enabled: false, deadlineSeconds: 7200}
