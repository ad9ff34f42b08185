"""The short form that assesses a zone."""
