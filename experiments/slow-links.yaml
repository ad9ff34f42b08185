version: 1
name: slow-links
description: >-
  On a slow link, is it better to save round trips or to save bytes?
  Models full ML-DSA-44 answers, three signatures each, on links from 256 kbit/s to 100 Mbit/s.
settings:
  algorithm: ml-dsa-44
  answers: {minimal: false}
  workload: {queries: 20}
matrix:
  delivery: [tcp-fallback, qbf-1rtt, sl-dnssec]
  link.rate: [256kbit, 1Mbit, 10Mbit, 100Mbit]
