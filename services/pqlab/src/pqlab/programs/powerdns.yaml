# PowerDNS Recursor. It keeps its defaults, but for those that unbound.yaml names, and its lists of addresses.
role: resolver
package: pdns-recursor
version_option: --version
command: [pdns_recursor, --config-dir=.]
udp_sizes: [512, 65507]
validates: []
control:
  forget_everything: [[rec_control, --config-dir=., wipe-cache, .$]]
  forget_answer:
    - [rec_control, --config-dir=., --, wipe-cache-typed, "{{ type }}", "{{ name }}"]
    - [rec_control, --config-dir=., --, wipe-cache-typed, CNAME, "{{ name }}"]
  status: [rec_control, --config-dir=., get, concurrent-queries]
  idle: ^0$
files:
  recursor.lua: |
    clearTA(".")
    {% for fields in anchors %}
    addTA(".", "{{ fields | join(" ") }}")
    {% endfor %}
  # Version 4 reads this file, and version 5 the next. Keep their settings the same.
  recursor.conf: |
    local-address={{ address }}
    local-port={{ port }}
    query-local-address={{ "::" if ipv6 else "0.0.0.0" }}
    allow-from=0.0.0.0/0, ::/0
    dont-query=
    socket-dir=.
    write-pid=no
    disable-syslog=yes
    threads=1
    security-poll-suffix=
    serve-rfc1918=no
    hint-file={{ root_hints }}
    lua-config-file=recursor.lua
    dnssec=validate
    dnssec-log-bogus=yes
    extended-resolution-errors=yes
    edns-outgoing-bufsize={{ udp_size }}
    qname-minimization={{ "yes" if qname_minimisation else "no" }}
    aggressive-nsec-cache-size={{ 100000 if aggressive_denial else 0 }}
    nothing-below-nxdomain=no
    root-nx-trust=no
  recursor.yml: |
    incoming: {listen: ["{{ address }}"], port: {{ port }}, allow_from: [0.0.0.0/0, "::/0"]}
    outgoing:
      source_address: ["{{ "::" if ipv6 else "0.0.0.0" }}"]
      dont_query: []
      edns_bufsize: {{ udp_size }}
    logging: {disable_syslog: true}
    dnssec:
      validation: validate
      log_bogus: true
      aggressive_nsec_cache_size: {{ 100000 if aggressive_denial else 0 }}
    recursor:
      socket_dir: .
      write_pid: false
      threads: 1
      security_poll_suffix: ""
      serve_rfc1918: false
      hint_file: "{{ root_hints }}"
      lua_config_file: recursor.lua
      extended_resolution_errors: true
      qname_minimization: {{ "true" if qname_minimisation else "false" }}
      nothing_below_nxdomain: "no"
      root_nx_trust: false
