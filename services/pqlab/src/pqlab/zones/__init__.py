"""The signed hierarchy that a testbed serves."""
