kind: KubeProxyConfiguration
apiVersion: kubeproxy.config.k8s.io/v1alpha1
clientConnection:
  kubeconfig: "@STATE@/super-admin.conf"
clusterCIDR: 10.244.0.0/22
mode: iptables
# Both would change the whole machine.
conntrack:
  maxPerCore: 0
oomScoreAdj: 0
