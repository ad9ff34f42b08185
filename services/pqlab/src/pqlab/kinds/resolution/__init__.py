"""`kind: resolution`: queries through a resolver to a signed hierarchy, on a testbed per trial."""
