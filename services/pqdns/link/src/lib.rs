//! The built-in shaper, and the probes that calibrate a link.
