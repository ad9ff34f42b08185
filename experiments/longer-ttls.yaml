version: 1
name: longer-ttls
description: >-
  Does a TTL twelve times as long leave a resolver a twelfth of the validations?
  One second stands for five minutes. The fewer the names, the more often each is asked for, as at a busier resolver.
repetitions: 3
settings:
  measurement: {cpu: true}
  algorithm: ml-dsa-44
  workload:
    cache: natural
    zipf: 1
    queries_per_second: 500
    warm_up: 12s
    duration: 12s
matrix:
  workload.names: [10, 200, 10000]
  ttl.hosts: [1s, 12s]
