"""Runs: launching, listing and managing them."""
