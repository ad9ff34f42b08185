"""From what a testbed recorded to one sample per query, and whether to believe it."""
