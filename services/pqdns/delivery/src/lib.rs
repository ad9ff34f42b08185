//! One requester and one responder per delivery, with no I/O of their own.
