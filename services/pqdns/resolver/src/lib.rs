//! An iterative, caching, validating resolver.
