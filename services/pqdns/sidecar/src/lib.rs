//! Sockets and timers around the deliveries.
