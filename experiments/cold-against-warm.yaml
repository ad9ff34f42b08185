version: 1
name: cold-against-warm
description: >-
  How much more does the first look-up cost, when the keys of every zone must be fetched too?
  Sets a resolver that has just started beside one with keys and delegations cached.
settings:
  workload: {queries: 20}
matrix:
  algorithm: [ecdsa-p256, falcon-512, ml-dsa-44]
  delivery: [tcp-fallback, qbf-1rtt]
  workload.cache: [warm, cold]
