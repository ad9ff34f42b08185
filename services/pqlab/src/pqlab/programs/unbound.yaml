# It keeps its defaults, timers above all, but for what pqlab's own resolver leaves out too: telemetry, and
# NXDOMAIN for all below a cached one. QNAME minimisation and aggressive denial follow the experiment.
role: resolver
package: unbound
version_option: -V
run_from_copy: true
command: [unbound, -d, -c, unbound.conf]
# It answers for this zone by itself, and so without a packet.
ready: {zone: 127.in-addr.arpa., within: 30min}
validates: []
udp_sizes: [512, 4096]
control:
  # It acknowledges a reload before doing it, and answers the next command only afterwards.
  forget_everything:
    - [unbound-control, -c, unbound.conf, -q, reload]
    - [unbound-control, -c, unbound.conf, -q, status]
  forget_answer:
    - [unbound-control, -c, unbound.conf, -q, --, flush_type, "{{ name }}", "{{ type }}"]
    - [unbound-control, -c, unbound.conf, -q, --, flush_type, "{{ name }}", CNAME]
  abandon: [[unbound-control, -c, unbound.conf, -q, flush_requestlist]]
  status: [unbound-control, -c, unbound.conf, stats_noreset]
  idle: ^total\.requestlist\.current\.all=0$
files:
  # The control socket's path must be absolute; this one is short, and needs no quoting.
  unbound.conf: |
    server:
        interface: {{ address }}
        do-ip4: {{ "no" if ipv6 else "yes" }}
        do-ip6: {{ "yes" if ipv6 else "no" }}
        access-control: {{ "::/0" if ipv6 else "0.0.0.0/0" }} allow
        username: ""
        chroot: ""
        directory: ""
        pidfile: ""
        use-syslog: no
        log-servfail: yes
        ede: yes
        val-log-level: 2
        edns-buffer-size: {{ udp_size }}
        trust-anchor-file: "{{ trust_anchor }}"
        trust-anchor-signaling: no
        qname-minimisation: {{ "yes" if qname_minimisation else "no" }}
        aggressive-nsec: {{ "yes" if aggressive_denial else "no" }}
        harden-below-nxdomain: no
        {% for zone in zones %}
        local-zone: "{{ zone }}" nodefault
        {% endfor %}
    stub-zone:
        name: "."
        {% for each in root_addresses %}
        stub-addr: {{ each }}
        {% endfor %}
    remote-control:
        control-enable: yes
        control-interface: /proc/self/cwd/control.sock
