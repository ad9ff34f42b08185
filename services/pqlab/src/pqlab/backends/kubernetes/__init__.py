"""Testbeds as Helm releases of charts/testbed (docs/kubernetes.md)."""
