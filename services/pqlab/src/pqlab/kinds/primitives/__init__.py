"""`kind: primitives`: the speed of each cryptographic operation on its own."""
