"""Measures and writes the tables and charts of docs/findings.md."""
