"""The source of charts/pqlab/dashboards. `python -m grafana` writes them."""
