version: 1
name: internet-mix
description: >-
  Which approach serves a resolver best when it talks to many servers, near and far, over imperfect paths?
  Every zone uses the approach. The algorithm is ML-DSA-44 unless the name gives another. This can take hours,
  and `pqlab resume` carries on after an interruption.
repetitions: 3
precision: {metric: latency_mean_ms, within: 5%, max_repetitions: 30}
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
  # The leaves' records and keys expire within a trial, so that it holds first contacts as well as later ones.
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
    warm_up: 20s
    # Twice the 60 s for which the resolver keeps an idle connection.
    duration: 120s
  measurement: {tolerance: 2ms}
cases:
  approach:
    ecdsa-p256: {algorithm: ecdsa-p256, delivery: tcp-fallback-reuse}
    falcon-512: {algorithm: falcon-512, delivery: tcp-fallback-reuse}
    tcp-fallback: {delivery: tcp-fallback}
    tcp-fallback-reuse: {delivery: tcp-fallback-reuse}
    tcp-first: {delivery: tcp-first}
    tcp-reuse: {delivery: tcp-reuse}
    tcp-by-ds: {delivery: tcp-by-ds}
    tcp-fast-open: {delivery: tcp-fast-open}
    tls: {delivery: tls}
    quic: {delivery: quic}
    udp: {delivery: udp}
    atr: {delivery: atr}
    message-fragments: {delivery: message-fragments}
    arrf-sequential: {delivery: arrf-sequential}
    arrf-parallel: {delivery: arrf-parallel}
    qbf-sequential: {delivery: qbf-sequential}
    qbf-2rtt: {delivery: qbf-2rtt}
    qbf-1rtt: {delivery: qbf-1rtt}
    parity: {delivery: parity}
    falcon-512 parity: {algorithm: falcon-512, delivery: parity}
    algorithm split: {ksk_algorithm: ml-dsa-44, zsk_algorithm: ecdsa-p256, validation: algorithm-split, delivery: tcp-by-ds}
    sl-dnssec: {delivery: sl-dnssec}
    online qbf-1rtt: {signing: online, delivery: qbf-1rtt}
    ml-dsa-44-mtl: {algorithm: ml-dsa-44-mtl, delivery: tcp-fallback-reuse}
    sphincs-sha2-128s-mtl: {algorithm: sphincs-sha2-128s-mtl, delivery: tcp-fallback-reuse}
    # Carrying these keys takes a whole core. Measuring CPU makes a trial run alone.
    uov-ip chunked: {algorithm: uov-ip, key_delivery: chunked, measurement.cpu: true}
    uov-ip http: {algorithm: uov-ip, key_delivery: http, measurement.cpu: true}
