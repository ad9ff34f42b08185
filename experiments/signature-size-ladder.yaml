version: 1
name: signature-size-ladder
description: >-
  At what signature size does a look-up start to cost extra round trips?
  Climbs from 64 to 17,088 bytes: past one datagram, then past TCP's initial window.
settings:
  workload: {queries: 20, names: 2}
matrix:
  algorithm: [ed25519, falcon-512, falcon-1024, ml-dsa-44, ml-dsa-87, sphincs-sha2-128f]
  delivery: [tcp-fallback, qbf-1rtt]
