"""Runs an experiment's trials on a backend."""
