"""Runs, cells and trials against a baseline."""
