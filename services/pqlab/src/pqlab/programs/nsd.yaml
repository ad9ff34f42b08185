# Where a full answer does not fit UDP, NSD sends a minimal one without TC. Its proof can lack a record, or have one
# too many, for a label that sorts before `*` or a wildcard reached by DNAME. It loads HIP only in the generic form.
role: server
package: nsd
version_option: -v
command: [nsd, -d, -c, nsd.conf]
# A TLD takes minutes to load.
ready: {within: 30min}
udp_sizes: [512, 65507]
rejection:
  text: " error: zone "
  causes: [" error: "]
unsupported:
  - when: {compression: false}
    because: NSD always compresses names; set answers.compression to true, or use coredns or bind
  - when: {minimal: false, sidecar: false}
    because: >-
      over UDP, NSD cuts a large full answer down to a minimal one without setting TC;
      set answers.minimal or server_sidecar to true, or use coredns or bind
files:
  nsd.conf: |
    server:
        ip-address: {{ address }}
        port: {{ port }}
        do-ip6: {{ "yes" if ipv6 else "no" }}
        server-count: 1
        username: ""
        chroot: ""
        zonesdir: ""
        database: ""
        pidfile: ""
        zonelistfile: "zone.list"
        xfrdfile: "xfrd.state"
        xfrdir: "."
        cookie-secret-file: "cookie.secrets"
        answer-cookie: no
        rrl-ratelimit: 0
        rrl-whitelist-ratelimit: 0
        rrl-size: 1
        minimal-responses: {{ "yes" if minimal else "no" }}
        ipv4-edns-size: {{ udp_size }}
        ipv6-edns-size: {{ udp_size }}
        tcp-count: {{ tcp_connections }}
        tcp-query-count: 0
        tcp-timeout: 86400
    remote-control:
        control-enable: no
    {% for origin, file in zones %}
    zone:
        name: "{{ origin }}"
        zonefile: "{{ file }}"
    {% endfor %}
