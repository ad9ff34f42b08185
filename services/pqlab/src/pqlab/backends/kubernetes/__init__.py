"""Testbeds as Helm releases of charts/testbed (docs/getting-started/shared-cluster.md)."""
