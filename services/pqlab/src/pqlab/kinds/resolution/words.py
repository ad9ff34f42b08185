"""What forms and the manual say of each setting of `resolution`."""

from pqlab.experiment.algorithms import STAND_IN_WORDS
from pqlab.experiment.settings import Zone

# By key; `*` stands for a level or a link. A label, what it means, and the unit of a plain number.
WORDS: dict[str, tuple[str, ...]] = {
    "algorithm": ("Algorithm", "The algorithm that signs every zone."),
    "delivery": (
        "Delivery",
        (
            "How a large answer gets from name server to resolver. On Kubernetes, tcp-fast-open needs a "
            "privileged init container."
        ),
    ),
    "key_delivery": (
        "Key delivery",
        (
            "Whether a public key travels in its DNSKEY record, in chunks, or from a web server. UOV's keys "
            "are too large to be inline."
        ),
    ),
    "key_chunk_size": ("Key chunk size", "How much of a chunked key each record holds.", "bytes"),
    "kem": (
        "KEM",
        "The key encapsulation mechanism of sl-dnssec. Only zones with that delivery publish its key.",
    ),
    "server": ("Name server", "The program that serves each zone."),
    "denial": (
        "Denial",
        (
            "How a zone proves that a name is missing. compact (RFC 9824) is signed online, and answers "
            "NOERROR for a missing name. It needs the server sidecar, and cannot go with sl-dnssec or "
            "Merkle Tree Ladders."
        ),
    ),
    "server_sidecar": (
        "Server sidecar",
        (
            "Whether the helper process that carries out the delivery stands before each name server. "
            "Without it, the resolver talks to the name server itself, whose own range of UDP sizes then "
            "applies."
        ),
    ),
    "resolver": (
        "Resolver",
        (
            "The program that resolves and validates. Of those that come with pqlab, only its own validates "
            "post-quantum algorithms, or reports cache and validation counters."
        ),
    ),
    "resolver_sidecar": (
        "Resolver sidecar",
        (
            "Whether a helper process intercepts a stock resolver's queries and carries out the delivery. "
            "Off if empty. Without it, the deliveries that start with or keep a connection, and most "
            "transport settings, are unsupported."
        ),
    ),
    "ip_version": (
        "IP version",
        (
            "The version of every link and of the generated name servers' addresses. IPv6 needs an MTU of "
            "at least 1,280, and is unsupported on Kubernetes."
        ),
    ),
    "max_udp_size": (
        "Largest UDP message",
        (
            "The largest DNS message sent over UDP; udp, atr and quic ignore it. Only ARRF goes below 512, "
            "and anything above 65,507 counts as that. A stock resolver uses it as its EDNS size, up to "
            "4,096."
        ),
        "bytes",
    ),
    **STAND_IN_WORDS,
    "algorithm_numbers": ("Algorithm numbers", "Other DNSSEC numbers, as algorithm_numbers.ID: NUMBER."),
    "ksk_algorithm": ("KSK algorithm", "Signs the DNSKEY set. If empty, the zone's algorithm does."),
    "zsk_algorithm": (
        "ZSK algorithm",
        "Signs everything but the DNSKEY set. If empty, the zone's algorithm does.",
    ),
    "combined_key": (
        "Combined key",
        "Uses one key in place of a KSK and a ZSK. It rolls over by the ksk- phases.",
    ),
    "hybrid": (
        "Hybrid with",
        (
            "A second algorithm, with its own keys and DS, that signs everything too. These are two "
            "ordinary signatures, not a composite one."
        ),
    ),
    "rollover": (
        "Rollover phase",
        (
            "Holds every zone in one phase of a key or algorithm rollover (RFC 6781, 4.1). The ready "
            "experiment rollover-phases lists the keys of each phase. A hybrid zone cannot have an "
            "algorithm rollover."
        ),
    ),
    "rollover_from": ("Rollover from", "The old algorithm of an algorithm rollover."),
    "strip": (
        "Strip",
        (
            "Serves a zone without its post-quantum parts, as an attacker would; the parent's DS set stays "
            "whole. data-signatures removes those RRSIGs except on the DNSKEY set, signatures removes them "
            "all, and keys removes the keys too."
        ),
    ),
    "signing": (
        "Signing",
        (
            "With online, the server's sidecar signs each answer afresh, except DNSKEY, CDNSKEY and CDS "
            "sets. It answers SERVFAIL when it cannot keep up. It cannot go with sl-dnssec or Merkle Tree "
            "Ladders."
        ),
    ),
    "validation": (
        "Validation policy",
        (
            "any-signature accepts the first good signature, even a classical one. post-quantum demands a "
            "post-quantum signature wherever the DS or DNSKEY set has such an algorithm. algorithm-split is "
            "the same, but if a zone has keys of algorithms that its DS set lacks, only those need sign its "
            "data."
        ),
    ),
    "aggressive_denial": (
        "Aggressive denial",
        (
            "Lets cached NSEC and NSEC3 records answer for other missing names (RFC 8198); stock resolvers "
            "use only NSEC. It saves queries only with a natural cache or a rate, and only if "
            "workload.names is low enough for missing names to share a span. Knot Resolver needs it on if "
            "names may be missing."
        ),
    ),
    "qname_minimisation": (
        "QNAME minimisation",
        (
            "Tells each name server only one more label at a time (RFC 9156), as Unbound does. Each label "
            "below the zone, and a type other than A or DS, can cost one more exchange."
        ),
    ),
    "sig_tag": (
        "SigTag option",
        (
            "Whether the resolver lists the Merkle Tree Ladders that it holds. If not, every answer carries "
            "one."
        ),
    ),
    "zone_change": (
        "Zone change",
        (
            "The share of generated hosts that get a new A record just before the measurement. The zone is "
            "signed again, which gives a Merkle Tree Ladder new rungs."
        ),
    ),
    "answers.minimal": (
        "Minimal answers",
        (
            "Leaves out the zone's NS records and their addresses. With them, an answer has three "
            "signatures instead of one. Knot cannot send them, and NSD only with its sidecar."
        ),
    ),
    "answers.compression": ("Name compression", "Whether servers compress names. NSD and Knot always do."),
    "zones.*.name": (
        "Zone name",
        (
            "The zone's origin. Unless it is named, the TLD is the leaf's last label. A leaf of one label "
            "hangs from the root, with no TLD."
        ),
    ),
    "zones.*.file": (
        "Zone file",
        (
            "Your zone file, which pqlab signs again with a delegation to the next level. If empty, a zone "
            "is generated. Without a query file, a leaf is asked for its first 1,000 A records."
        ),
    ),
    "zones.*.servers": (
        "Name servers",
        (
            "How many name servers each zone of this level has; one if empty. Each is a host on its own "
            "link, and adds an NS record and glue to referrals."
        ),
    ),
    "zones.*.paths": (
        "Paths",
        (
            "The links to shares of this level's servers, such as share=50% loss=100%; share=50%. Priming "
            "has no loss, so with a warm cache such a server goes down as the measurement starts."
        ),
    ),
    "leaves.count": (
        "Leaf zones",
        "How many leaf zones are generated. They share one server, unless you ask for more.",
    ),
    "leaves.servers": (
        "Leaves' servers",
        "How many hosts share the leaves. If empty, as many as one leaf has.",
    ),
    "leaves.paths": (
        "Paths",
        (
            "The links to shares of those hosts, such as share=75% delay=8ms; share=25% delay=45ms loss=1%. "
            "What a path leaves out comes from links.leaf, and then from link."
        ),
    ),
    "leaves.paths_file": (
        "Paths file",
        (
            "A CSV file with a row per path: its share, its name, and any key of link. A unit goes in the "
            "field or in the heading. An unknown column is refused."
        ),
    ),
    "leaves.post_quantum": (
        "Post-quantum leaves",
        (
            "The share of leaves that are signed as the leaf's settings say; all if empty. With zipf, "
            "chance decides in each repetition whether they are popular. Otherwise they are spread evenly."
        ),
    ),
    "leaves.classical": ("Other leaves' algorithm", "Signs the leaves that are not post-quantum."),
    "ttl.hosts": ("TTL of hosts", "The TTL of the hosts' records in generated leaves. A day if empty."),
    "ttl.missing": (
        "TTL of denials",
        (
            "The TTL of denials. It cannot exceed that of the zone's keys, which is also the default. The "
            "resolver keeps a denial for 3 hours at most."
        ),
    ),
    "ttl.keys": (
        "TTL of keys",
        (
            "The TTL of generated zones' keys, SOA and NS records, and of delegations. A day if empty. A "
            "warm trial fails if over 1% of its queries must fetch expired keys."
        ),
    ),
    "ttl.leaf_keys": (
        "TTL of the leaves' keys",
        (
            "Replaces ttl.keys for the leaves. Each leaf gets from half to one and a half times this, so "
            "that they do not all expire at once."
        ),
    ),
    "link.delay": ("Delay", "The one-way delay of every link, the client's too."),
    "link.jitter": (
        "Jitter",
        (
            "Each packet's delay varies uniformly by up to this much, which may not exceed the delay. "
            "Packets stay in order."
        ),
    ),
    "link.rate": ("Rate", "The rate of every link, or unlimited."),
    "link.loss": (
        "Loss",
        (
            "The share of packets lost in each direction, on the links to name servers. Nothing is lost "
            "during priming."
        ),
    ),
    "link.mtu": ("MTU", "The largest IP packet.", "bytes"),
    "link.loss_burst": (
        "Loss burst",
        (
            "The mean length of a run of lost packets, by Gilbert's model; 1 is independent loss. A run is "
            "counted in packets, so on an idle link it also takes a late retransmission."
        ),
        "packets",
    ),
    "link.loss_duration": (
        "Loss duration",
        (
            "Makes loss come in outages of this mean length, in place of loss_burst. Their lengths are "
            "exponential, the two directions are independent, and loss is their share of the time."
        ),
    ),
    "link.queue": (
        "Queue",
        "How many packets may wait behind the one being sent; more are dropped. It needs a rate.",
        "packets",
    ),
    "link.reorder": (
        "Reordering",
        "The share of packets held back so that later ones overtake them, on the links to name servers.",
    ),
    "link.reorder_delay": (
        "Reordering delay",
        (
            "How long such a packet is held back. It must be at least three times the jitter, plus a small "
            "packet's time on the wire."
        ),
    ),
    "link.duplicate": (
        "Duplication",
        "The share of packets that arrive twice, on the links to name servers.",
    ),
    "link.block": (
        "Middlebox",
        (
            "What a firewall silently drops on the links to name servers, during priming too. "
            "unknown-records drops DNS datagrams with an unregistered type, such as ARRF's. extra-responses "
            "passes one UDP response per query, and after-first-reply only the first between two ports "
            "until the next query."
        ),
    ),
    "links.*.loss_burst": ("Loss burst", "On this link alone.", "packets"),
    "links.*.loss_duration": ("Loss duration", "On this link alone."),
    "links.*.queue": ("Queue", "On this link alone.", "packets"),
    "links.*.reorder": ("Reordering", "On this link alone."),
    "links.*.reorder_delay": ("Reordering delay", "On this link alone."),
    "links.*.duplicate": ("Duplication", "On this link alone."),
    "links.*.block": ("Middlebox", "On this link alone; not the client's."),
    "links.*.delay": ("Delay", "One way, on this link alone."),
    "links.*.jitter": ("Jitter", "On this link alone."),
    "links.*.rate": ("Rate", "On this link alone; or unlimited."),
    "links.*.loss": ("Loss", "Per packet and direction, on this link alone."),
    "links.*.mtu": ("MTU", "On this link alone.", "bytes"),
    "links.*.share": (
        "Share",
        (
            "The share of the servers that have this path, rounded to whole servers. Shares must add up to "
            "100%. If no path has one, all get the same."
        ),
    ),
    "links.*.name": ("Name", "What results call the path."),
    "tcp.congestion_control": (
        "Congestion control",
        "The congestion control of every TCP connection, if the kernel has it. quic always uses CUBIC.",
    ),
    "tcp.mss": (
        "MSS",
        (
            "The largest TCP segment on the links to name servers. If empty, the MTU less 40, or less 60 "
            "over IPv6."
        ),
        "bytes",
    ),
    "tcp.initial_window": ("Initial window", "What TCP sends before the first acknowledgement.", "segments"),
    "transport.second_delivery": ("Second delivery", "Carries what sl-dnssec cannot, such as its own key."),
    "transport.cookies": (
        "DNS cookies",
        (
            "Whether the sidecars use DNS cookies (RFC 7873). The papers measured without them, and parity "
            "always uses them."
        ),
    ),
    "transport.tcp_fallback": (
        "Fall back to TCP",
        (
            "Whether a delivery that cannot work falls back to TCP. If not, the query fails. Deliveries "
            "that use TCP by design still do."
        ),
    ),
    "transport.window": (
        "Request window",
        "How many requests for one answer's fragments may await a reply at once. 128 if empty.",
        "requests",
    ),
    "transport.retries": (
        "Retries",
        "How often one request is sent again before the delivery falls back to TCP. 4 if empty.",
    ),
    "transport.retransmit_timer": (
        "Retransmission timer",
        (
            "A fixed wait before a request is sent again, in place of the resolver's rules. There is then "
            "no back-off, and the EDNS size does not change."
        ),
    ),
    "transport.timers": (
        "Timers",
        "Which resolver's rules decide when to ask again, with what EDNS size, and at which server.",
    ),
    "transport.kept_connections": (
        "Kept connections",
        (
            "How many connections stay open, to all servers together; 10 if empty, as in Unbound. A new one "
            "replaces the one unused for longest."
        ),
    ),
    "transport.key_exchange": (
        "Key exchange",
        "The key exchange of tls and quic. classical is X25519. post-quantum, the default, adds ML-KEM-768.",
    ),
    "transport.certificate": (
        "Certificate",
        (
            "The server's self-signed certificate for tls and quic. classical, the default, is ECDSA P-256, "
            "and post-quantum is ML-DSA-44."
        ),
    ),
    "transport.atr_delay": ("ATR delay", "How long after the large response atr sends its truncated one."),
    "workload.queries": (
        "Queries",
        "The number of queries in each trial. If empty, 20, or the whole query file.",
    ),
    "workload.precision": (
        "Precision",
        (
            "Ends a trial early once the 95% interval of its mean latency is this narrow and no query has "
            "failed. It is checked every ten queries, and is refused with loss, a rate or a mix of queries."
        ),
    ),
    "workload.names": (
        "Names",
        (
            "How many hosts each generated leaf has. If empty, 10 with zipf, and otherwise enough that none "
            "is asked twice. Lower it for slow signers such as SPHINCS+."
        ),
    ),
    "workload.file": ("Query file", "A file with a name and a type per line, which are asked as they stand."),
    "workload.cache": (
        "Cache",
        (
            "With warm, keys and delegations are cached but answers are not. cold empties the cache before "
            "each query, and natural leaves it alone. With many leaves, natural and a warm-up start sooner "
            "than warm."
        ),
    ),
    "workload.timeout": (
        "Timeout",
        (
            "How long the client waits before a query has failed. A blocked TCP handshake can take 10 s, so "
            "set more than that to see the resolver's SERVFAIL."
        ),
    ),
    "workload.queries_per_second": (
        "Query rate",
        (
            "Sends queries evenly at this rate, without waiting for answers; one at a time if empty. The "
            "cache cannot then be cold, and with a warm one no query may repeat."
        ),
        "queries/s",
    ),
    "workload.clients": ("Clients", "How many sockets on the client's host take turns to send at the rate."),
    "workload.duration": ("Duration", "How long to send at the rate, in place of a number of queries."),
    "workload.warm_up": ("Warm-up", "Sends the same traffic for this long first, without measuring it."),
    "workload.zipf": (
        "Zipf exponent",
        (
            "Draws a leaf, and then a host in it, with a weight of 1 over its rank to this power; 0 is "
            "uniform. Each repetition ranks the leaves afresh. If empty, names are asked in order."
        ),
    ),
    "workload.types": (
        "Query types",
        (
            "Shares of query types, such as A 60%, AAAA 40%; only A if empty. Generated hosts can have A, "
            "AAAA, HTTPS, MX, PTR, SRV and TXT records. Other types get no data."
        ),
    ),
    "workload.missing": (
        "Missing names",
        "The share of queries for names that do not exist. Each such name is new.",
    ),
    "workload.replay": (
        "Replay",
        (
            "A query file, pcap or pcapng, whose names are mapped to generated hosts. Domains take the "
            "leaves in turn, so set leaves.count to their number for one leaf each. A name that the capture "
            "answers with NXDOMAIN is missing here too."
        ),
    ),
    "workload.replay_speed": (
        "Replay speed",
        (
            "Sends a capture's queries at their own times: 1 is as recorded, and 2 twice as fast. warm_up "
            "and duration then cut the capture by time."
        ),
    ),
    "ramp.p99": (
        "Ramp to a p99",
        (
            "Also finds the highest rate that keeps the 99th percentile within this. The rate doubles, on a "
            "fresh testbed each time, until a step fails twice; the gap is then narrowed to 5%. Every step "
            "asks for the same names, so higher rates get more cache hits."
        ),
    ),
    "ramp.up_to": ("Ramp up to", "The highest rate to try.", "queries/s"),
    "measurement.tolerance": (
        "Tolerance",
        (
            "How late the testbed's processes may run before a trial counts as disturbed. A higher one lets "
            "more of the machine's own delays into the figures."
        ),
    ),
    "measurement.cpu": (
        "Measure CPU",
        (
            "Runs each trial alone, and reports CPU per answer and memory. Without a rate, the CPU figures "
            "are higher, because every process wakes from sleep for each query."
        ),
    ),
    "measurement.pcap": ("Capture packets", "Keeps a pcap file per trial."),
}
WORDS |= {
    f"zones.*.{key}": (WORDS[key][0], f"Overrides {key} for this level.")
    for key in Zone.model_fields
    if key in WORDS
}
