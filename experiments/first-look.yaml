version: 1
name: first-look
description: >-
  What does a post-quantum signature add to one look-up, and how much of that does each delivery win back?
  Models a busy resolver 10 ms from its client and from the name server, with keys and delegations cached.
settings:
  link: {delay: 10ms, rate: 100Mbit}
  workload: {queries: 20, cache: warm}
  # The name server's NS and address records ride along, each with its signature, as in the papers.
  answers: {minimal: false}
matrix:
  algorithm: [ecdsa-p256, falcon-512, ml-dsa-44]
  delivery: [tcp-fallback, arrf-parallel, qbf-1rtt, sl-dnssec]
