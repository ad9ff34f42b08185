version: 1
name: longer-ttls
description: >-
  Does a TTL twelve times as long leave a resolver a twelfth of the validations?
  One second stands for five minutes. So 500 queries a second stand for 1.7, and 5,000 for 17.
repetitions: 3
settings:
  measurement: {cpu: true, tolerance: 20ms}
  algorithm: ml-dsa-44
  workload:
    cache: natural
    zipf: 1
    queries_per_second: 500
    warm_up: 12s
    duration: 12s
cases:
  traffic:
    10 names: {workload.names: 10}
    10000 names: {workload.names: 10000}
    10000 names at ten times the rate: {workload.names: 10000, workload.queries_per_second: 5000}
matrix:
  ttl.hosts: [1s, 12s]
