# It keeps its defaults, but for those that unbound.yaml names.
id: bind
role: resolver
package: bind9
version_option: -v
run_from_copy: true
command: [named, -g, -n, "1", -c, named.conf, "{{ '' if ipv6 else '-4' }}"]
# It answers for this zone by itself, and so without a packet.
ready: {zone: 127.in-addr.arpa., within: 30min}
validates: []
udp_sizes: [512, 4096]
control:
  forget_everything: [[rndc, -k, rndc.key, -s, 127.0.0.1, -q, flush]]
  forget_answer: [[rndc, -k, rndc.key, -s, 127.0.0.1, -q, --, flushname, "{{ name }}"]]
  status: [rndc, -k, rndc.key, -s, 127.0.0.1, status]
  idle: "^recursive clients: 0/"
files:
  # rndc needs a key. It guards nothing: only this host of the testbed can reach the port.
  rndc.key: |
    key control { algorithm hmac-sha256; secret "{{ "A" * 43 }}="; };
  named.conf: |
    include "rndc.key";
    controls { inet 127.0.0.1 allow { 127.0.0.1; } keys { control; }; };
    options {
        directory ".";
        pid-file none;
        session-keyfile none;
        listen-on { {{ "none" if ipv6 else address }}; };
        listen-on-v6 { {{ address if ipv6 else "none" }}; };
        allow-recursion { any; };
        edns-udp-size {{ udp_size }};
        dnssec-validation yes;
        trust-anchor-telemetry no;
        qname-minimization {{ "relaxed" if qname_minimisation else "off" }};
        synth-from-dnssec {{ "yes" if aggressive_denial else "no" }};
        {% for zone in zones %}
        disable-empty-zone "{{ zone }}";
        {% endfor %}
    };
    trust-anchors {
        {% for tag, algorithm, digest_type, digest in anchors %}
        . static-ds {{ tag }} {{ algorithm }} {{ digest_type }} "{{ digest }}";
        {% endfor %}
    };
    zone "." { type hint; file "{{ root_hints }}"; };
    zone "." { type static-stub; server-addresses { {{ root_addresses | join("; ") }}; }; };
