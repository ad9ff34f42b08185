"""`kind: assessment`: what each algorithm would cost one zone, against its operator's limits."""
