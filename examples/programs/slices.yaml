role: delivery
summary: The server sends each answer as a burst of numbered datagrams.
# Only Kubernetes uses this.
image: docker.io/library/python:3.12-slim
resolver:
  command: [python3, ./slices.py, resolver, "{{ address }}", "{{ port }}",
            "{{ upstream_address }}", "{{ upstream_port }}", "{{ udp_size }}"]
  ready: {log: listening}
server:
  command: [python3, ./slices.py, server, "{{ address }}", "{{ port }}",
            "{{ upstream_address }}", "{{ upstream_port }}", "{{ udp_size }}"]
  ready: {log: listening}
