"""Runs what is queued."""
