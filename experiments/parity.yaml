version: 1
name: parity
description: >-
  Do spare shards keep the tail of latency short when packets are lost, and at what cost in bytes?
  Outages and a shallow queue are the cases in which they may not.
repetitions: 3
settings:
  algorithm: ml-dsa-44
  workload: {queries_per_second: 200, warm_up: 2s, duration: 20s}
  measurement: {tolerance: 2ms}
cases:
  path:
    no loss: {}
    5% loss: {link.loss: 5%}
    5% in outages of 20 ms: {link.loss: 5%, link.loss_duration: 20ms}
    5% loss at 7 Mbit/s with a queue of 4: {link.loss: 5%, link.rate: 7Mbit, link.queue: 4}
  approach:
    qbf-1rtt: {delivery: qbf-1rtt}
    parity: {delivery: parity}
    tcp-reuse with CUBIC: {delivery: tcp-reuse, tcp.congestion_control: cubic}
    tcp-reuse with BBR: {delivery: tcp-reuse, tcp.congestion_control: bbr}
    quic: {delivery: quic}
