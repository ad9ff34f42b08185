version: 1
name: middleboxes
description: >-
  What survives each middlebox?
  Models a firewall beside the resolver that silently drops one kind of packet to and from every name server.
repetitions: 2
settings:
  algorithm: ml-dsa-44
  # Long enough to see the resolver give up.
  workload: {queries: 2, timeout: 30s}
  # Wide enough for many trials to be calibrated side by side.
  measurement: {tolerance: 20ms}
matrix:
  delivery: [tcp-fallback, udp, arrf-parallel, qbf-1rtt, parity, sl-dnssec, atr, message-fragments]
  link.block: [none, tcp, ip-fragments, unknown-records, extra-responses, after-first-reply]
