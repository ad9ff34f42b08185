apiVersion: v2
name: pqlab
description: The pqlab service, which runs experiments as testbeds in its namespace, with Prometheus and Grafana
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.29.0-0"
