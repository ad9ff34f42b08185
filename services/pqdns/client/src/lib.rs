//! Sends a workload to a resolver and records every answer.
