# What `pqlab conformance` runs. It adds the delivery to the settings.
description: Does the delivery bring every answer whole, whatever its size and whatever the link does?
algorithms:
  signatures-of-30-kb: {public_key_bytes: 64, signature_bytes: 30000}
expect:
  - {metric: unanswered_share, at_most: 0}
  - {metric: insecure, at_most: 0}
cases:
  case:
    small answers: {algorithm: ecdsa-p256}
    just over one datagram: {algorithm: falcon-1024}
    several datagrams: {}
    30 kB answers: {algorithm: signatures-of-30-kb, workload.queries: 4}
    keys and referrals: {workload.cache: cold, workload.queries: 2}
    denials: {denial: nsec3, workload.missing: 100%}
    full answers: {answers.minimal: false}
    many at once: {workload.queries: 60, workload.names: 60, workload.queries_per_second: 60}
    loss: {link.loss: 5%, workload.queries: 40}
    reordering: {link.reorder: 25%}
    duplicates: {link.duplicate: 25%}
    a long path: {links.leaf.delay: 250ms, workload.queries: 2}
    IPv6 at its smallest MTU: {ip_version: 6, link.mtu: 1280}
settings:
  algorithm: ml-dsa-44
  workload: {queries: 10, timeout: 30s}
  # No time is judged, so a busy machine does no harm.
  measurement: {tolerance: 10s}
