version: 1
name: denials
description: >-
  What does a missing name cost with each kind of denial?
  Aggressive denial answers from the cache, so it saves all or nothing in the last two cases.
repetitions: 3
settings:
  delivery: tcp-fallback-reuse
  workload: {cache: natural, zipf: 0, missing: 100%, queries_per_second: 50, warm_up: 4s, duration: 6s}
  measurement: {tolerance: 2ms}
cases:
  proof:
    nsec3: {denial: nsec3, workload.names: 20}
    nsec: {denial: nsec, workload.names: 20}
    compact: {denial: compact, workload.names: 20}
    aggressive nsec with every span cached: {aggressive_denial: true, workload.names: 20}
    # Each missing name then falls between another two hosts.
    aggressive nsec with no span cached: {aggressive_denial: true, workload.names: 5000}
matrix:
  algorithm: [ecdsa-p256, falcon-512, ml-dsa-44]
