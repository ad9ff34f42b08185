"""Trials, with their samples, traces, logs and captures."""
