version: 1
name: rollover-phases
description: >-
  Which phase of a key or algorithm rollover costs most? Holds the leaf in each phase, below classical parents.
  Each query starts cold, and so fetches the leaf's keys as well as its answer.
repetitions: 2
settings:
  algorithm: ecdsa-p256
  rollover_from: ecdsa-p256
  workload: {queries: 3, cache: cold}
# The phases are those of RFC 6781, 4.1. K is a KSK and Z a ZSK; 1 is the old key and 2 the new. In an algorithm
# rollover, 1 has the algorithm `rollover_from`, and `none` is the end. The root's DS is the trust anchor.
#
#   Phase                       DS     DNSKEY set   Signs the keys  Signs the data
#   zsk-published               K      K Z1 Z2      K               Z1
#   zsk-switched                K      K Z1 Z2      K               Z2
#   zsk-double-signature        K      K Z1 Z2      K               Z1 Z2
#   ksk-published               K1     K1 K2 Z      K1 K2           Z
#   ksk-ds-switched             K2     K1 K2 Z      K1 K2           Z
#   ksk-double-ds               K1 K2  K1 Z         K1              Z
#   algorithm-before            K1     K1 Z1        K1              Z1
#   algorithm-new-signatures    K1     K1 Z1        K1              Z1 Z2
#   algorithm-new-keys          K1     K1 Z1 K2 Z2  K1 K2           Z1 Z2
#   algorithm-new-ds            K2     K1 Z1 K2 Z2  K1 K2           Z1 Z2
#   algorithm-old-keys-removed  K2     K2 Z2        K2              Z1 Z2
matrix:
  zones.leaf.algorithm: [falcon-512, ml-dsa-44]
  zones.leaf.rollover:
    - algorithm-before
    - algorithm-new-signatures
    - algorithm-new-keys
    - algorithm-new-ds
    - algorithm-old-keys-removed
    - none
    - zsk-published
    - zsk-switched
    - zsk-double-signature
    - ksk-published
    - ksk-ds-switched
    - ksk-double-ds
