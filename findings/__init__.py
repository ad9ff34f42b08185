"""Measures and writes the tables and charts of docs/explanation/findings.md."""
