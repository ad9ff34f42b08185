# Values for Chaos Mesh's chart on a containerd node. pqlab uses only NetworkChaos.
chaosDaemon: {runtime: containerd, socketPath: /run/containerd/containerd.sock}
controllerManager: {replicaCount: 1, leaderElection: {enabled: false}}
dashboard: {create: false}
dnsServer: {create: false}
