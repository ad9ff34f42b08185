"""Errors, files, executables and tasks: what every layer asks of the operating system."""
