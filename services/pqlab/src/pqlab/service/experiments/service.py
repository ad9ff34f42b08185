"""Submitted experiments: reading and checking them."""
