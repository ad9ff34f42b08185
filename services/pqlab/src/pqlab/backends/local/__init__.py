"""Testbeds in network namespaces on this machine, with the built-in shaper. Needs no privilege."""
