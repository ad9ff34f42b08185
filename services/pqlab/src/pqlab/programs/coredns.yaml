# CoreDNS with pqlab's `signedzone` plugin.
role: server
version_option: -version
environment: {GOMAXPROCS: "1"}
command: [pqlab-coredns, -quiet, -conf, Corefile]
# A TLD takes minutes to load.
ready: {within: 30min}
udp_sizes: [512, 65507]
has_metrics: true
files:
  # The block is the root's, since CoreDNS reads a block's name as a URL or a network where it can.
  Corefile: |
    .:{{ port }} {
        bind {{ address }}
        {% if metrics_port %}
        prometheus :{{ metrics_port }}
        {% endif %}
        errors
        timeouts {
            read 86400s
            idle 86400s
            maxtcpqueries -1
        }
        signedzone {{ zones[0][1] }} {{ zones[0][0] }} {
            {% for origin, file in zones[1:] %}
            zone {{ file }} {{ origin }}
            {% endfor %}
            minimal {{ "on" if minimal else "off" }}
            compression {{ "on" if compression else "off" }}
            max_udp_size {{ udp_size }}
        }
    }
