//! The local channel between the resolver and its sidecar.
