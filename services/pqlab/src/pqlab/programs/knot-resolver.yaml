# It has no control here, so pqlab restarts it to empty its cache. What it would ask as it starts is turned off.
role: resolver
package: knot-resolver
version_option: -V
command: [kresd, --noninteractive, --config, kresd.conf, .]
udp_sizes: [512, 4096]
validates: []
unsupported:
  - when: {aggressive_denial: false, denials: true}
    because: >-
      Knot Resolver always makes denials from the NSEC records that it has;
      set aggressive_denial to true, or ask only for records that exist
files:
  kresd.conf: |
    net.ipv4 = {{ "false" if ipv6 else "true" }}
    net.ipv6 = {{ "true" if ipv6 else "false" }}
    net.listen('{{ address }}', {{ port }}, { kind = 'dns' })
    net.bufsize(4096, {{ udp_size }})
    log_target('stderr')
    for _, name in ipairs({'priming', 'detect_time_skew', 'detect_time_jump', 'ta_signal_query', 'ta_sentinel', 'ta_update'}) do
        pcall(modules.unload, name)
    end
    modules.load('hints > iterate')
    hints.root_file('{{ root_hints }}')
    trust_anchors.remove('.')
    -- With add_file, it would fetch the root's keys as it starts. A second add would replace the first.
    trust_anchors.add(io.open('{{ trust_anchor }}'):read('*a'))
    cache.size = 100 * MB
    {% if not qname_minimisation %}
    policy.add(policy.all(policy.FLAGS('NO_MINIMIZE')))
    {% endif %}
    policy.add(policy.all(policy.FLAGS('NO_0X20')))
    -- Or it would deny the names below test. by itself.
    policy.add(policy.suffix(policy.PASS, policy.todnames({ [[{{ zones[0] }}]] })))
