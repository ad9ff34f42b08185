version: 1
name: name-servers
description: >-
  Does the choice of name server change what a post-quantum answer costs?
  Serves the same ML-DSA-44 zones from four programs. BIND, NSD and Knot must be installed.
repetitions: 2
settings:
  algorithm: ml-dsa-44
  workload: {queries: 20}
matrix:
  server: [coredns, bind, nsd, knot]
  delivery: [tcp-fallback, qbf-1rtt]
