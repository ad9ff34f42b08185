# It runs from a copy, because AppArmor confines /usr/sbin/named to the system's directories. It listens only on an
# address that an interface has. With compression off, it still writes a pointer for the repeated owner of an RRset.
role: server
package: bind9
version_option: -v
run_from_copy: true
command: [named, -g, "{{ '-6' if ipv6 else '-4' }}", -n, "1", -c, named.conf]
# A TLD takes minutes to load.
ready: {within: 30min}
udp_sizes: [512, 4096]
rejection:
  text: ": not loaded due to errors"
  causes: [".zone:", ".zone failed: ", "/IN: NS ", "/IN: has "]
files:
  # TCP's timeouts are in tenths of a second, and BIND allows no more.
  named.conf: |
    options {
        directory ".";
        pid-file none;
        session-keyfile none;
        listen-on port {{ port }} { {{ "none" if ipv6 else address }}; };
        listen-on-v6 port {{ port }} { {{ address if ipv6 else "none" }}; };
        recursion no;
        dnssec-validation no;
        notify no;
        allow-transfer { none; };
        answer-cookie no;
        rrset-order { order none; };
        minimal-responses {{ "yes" if minimal else "no" }};
        message-compression {{ "yes" if compression else "no" }};
        max-udp-size {{ udp_size }};
        edns-udp-size {{ udp_size }};
        tcp-clients {{ tcp_connections }};
        tcp-listen-queue 1000;
        tcp-initial-timeout 1200;
        tcp-idle-timeout 1200;
        max-records-per-type 0;
        max-types-per-name 0;
        check-names primary ignore;
        check-integrity no;
        check-mx ignore;
        check-wildcard no;
    };
    controls { };
    {% for origin, file in zones %}
    zone "{{ origin }}" { type primary; file "{{ file }}"; };
    {% endfor %}
