# kubeadm only makes the certificates and kubeconfigs.
kind: ClusterConfiguration
apiVersion: kubeadm.k8s.io/v1beta4
certificatesDir: "@STATE@/pki"
encryptionAlgorithm: ECDSA-P256
kubernetesVersion: v@VERSION@
networking:
  serviceSubnet: 10.96.0.0/16
---
kind: InitConfiguration
apiVersion: kubeadm.k8s.io/v1beta4
localAPIEndpoint:
  advertiseAddress: "@ADDRESS@"
nodeRegistration:
  criSocket: unix:///run/containerd/containerd.sock
  name: node
