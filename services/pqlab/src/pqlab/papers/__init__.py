"""Runs the experiments of published papers, and compares. Nothing that measures imports this package."""
