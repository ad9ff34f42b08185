version: 1
name: every-approach
description: >-
  Which approach to post-quantum DNSSEC costs least in latency, bytes, CPU and amplification, cold and warm?
  Every zone uses the approach. The algorithm is ML-DSA-44 unless the name gives another.
repetitions: 3
settings:
  algorithm: ml-dsa-44
  workload: {timeout: 20s}
  measurement: {cpu: true, tolerance: 3ms}
cases:
  cache:
    warm: {workload.cache: warm, workload.queries: 20}
    cold: {workload.cache: cold, workload.queries: 3}
  approach:
    ecdsa-p256: {algorithm: ecdsa-p256}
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
    sl-dnssec: {delivery: sl-dnssec}
    online qbf-1rtt: {signing: online, delivery: qbf-1rtt}
    # The size of a zone bears on these two alone.
    ml-dsa-44-mtl: {algorithm: ml-dsa-44-mtl, workload.names: 1000}
    sphincs-sha2-128s-mtl: {algorithm: sphincs-sha2-128s-mtl, workload.names: 1000}
    uov-ip chunked: {algorithm: uov-ip, key_delivery: chunked}
    uov-ip http: {algorithm: uov-ip, key_delivery: http}
