"""A testbed as data, the compiler that makes it from settings, and the driver that measures it on any backend."""
