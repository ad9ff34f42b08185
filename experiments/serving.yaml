version: 1
name: serving
description: >-
  What would my name server need for a post-quantum zone: CPU, memory, connections and bandwidth?
  Give your zone as zone.file and zone.name, and your queries as queries.file. Until then, it takes one shaped like .nu.
  NSD must be installed.
kind: serving
settings:
  server: nsd
  denial: nsec3
  sample: 20000
  queries_per_second: 5000
matrix:
  algorithm: [ecdsa-p256, mayo-2, falcon-512, ml-dsa-44]
