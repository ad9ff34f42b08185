# Knot compresses names a little less than the other servers, so its NXDOMAIN is a few bytes larger.
role: server
package: knot
version_option: -V
# Knot cannot run without a control socket. A relative path stays within a socket path's 107 bytes.
command: [knotd, -c, knot.conf, -s, knot.sock]
# A TLD takes minutes to load.
ready: {within: 30min}
udp_sizes: [1220, 4096]
rejection:
  text: zone event 'load' failed
  causes: [" error: ["]
unsupported:
  - when: {compression: false}
    because: Knot always compresses names; set answers.compression to true, or use coredns or bind
  - when: {minimal: false}
    because: Knot gives only minimal answers; set answers.minimal to true, or use coredns, bind or nsd
files:
  knot.conf: |
    server:
        listen: {{ address }}@{{ port }}
        rundir: "."
        udp-workers: 1
        tcp-workers: 1
        background-workers: 1
        udp-max-payload: {{ udp_size }}
        tcp-max-clients: {{ tcp_connections }}
        tcp-idle-timeout: 86400
        tcp-io-timeout: 0
    log:
      - target: stderr
        any: info
    database:
        storage: "."
    template:
      - id: default
        storage: "."
        zonefile-sync: -1
        journal-content: none
        semantic-checks: off
        dnssec-signing: off
    zone:
    {% for origin, file in zones %}
      - domain: "{{ origin }}"
        file: "{{ file }}"
    {% endfor %}
