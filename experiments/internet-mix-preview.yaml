version: 1
name: internet-mix-preview
description: >-
  What does internet-mix show at first sight? Six of its approaches on the same servers and paths, in short trials.
repetitions: 2
settings:
  algorithm: ml-dsa-44
  denial: nsec3
  zones: {leaf: {servers: 2}}
  link: {delay: 10ms, loss: 0.1%}
  links: {client: {delay: 1ms}}
  leaves:
    count: 200
    servers: 50
    # All of these shares are assumptions. docs/guides/networks-and-load.md says what they rest on.
    paths:
      - {name: near, share: 24%, delay: 5ms}
      - {name: near without fragments, share: 14%, delay: 5ms, block: ip-fragments}
      - {name: regional, share: 14%, delay: 20ms, loss: 0.5%}
      - {name: regional without fragments, share: 14%, delay: 20ms, loss: 0.5%, block: ip-fragments}
      - {name: regional PPPoE, share: 12%, delay: 20ms, loss: 0.5%, mtu: 1492}
      - {name: regional without TCP, share: 4%, delay: 20ms, loss: 0.5%, block: tcp}
      - {name: far, share: 10%, delay: 75ms, loss: 2%}
      - {name: far without fragments, share: 8%, delay: 75ms, loss: 2%, block: ip-fragments}
  # As in the full experiment, although few keys expire within a trial this short.
  ttl: {hosts: 10s, leaf_keys: 60s}
  workload:
    cache: natural
    # All zones alike, as in the long tail that misses a cache. One popular zone's path would decide a whole trial.
    zipf: 0
    names: 20
    types: A 60%, AAAA 30%, HTTPS 10%
    missing: 15%
    clients: 16
    queries_per_second: 100
    warm_up: 10s
    duration: 30s
  measurement: {tolerance: 2ms}
cases:
  approach:
    ecdsa-p256: {algorithm: ecdsa-p256, delivery: tcp-fallback-reuse}
    falcon-512: {algorithm: falcon-512, delivery: tcp-fallback-reuse}
    tcp-fallback-reuse: {delivery: tcp-fallback-reuse}
    tcp-reuse: {delivery: tcp-reuse}
    qbf-1rtt: {delivery: qbf-1rtt}
    sl-dnssec: {delivery: sl-dnssec}
