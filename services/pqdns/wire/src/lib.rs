//! DNS names, records and messages, as every other crate sees them.
