version: 1
name: deliveries-under-loss
description: >-
  Which delivery keeps its tail latency when packets are lost?
  Models ML-DSA-44 answers on a path to the name server that drops up to one packet in twenty.
repetitions: 4
settings:
  algorithm: ml-dsa-44
  workload: {queries: 40}
matrix:
  delivery: [tcp-fallback, arrf-parallel, qbf-1rtt]
  link.loss: [0%, 2%, 5%]
