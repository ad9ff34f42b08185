//! Reads, signs and verifies zones.
