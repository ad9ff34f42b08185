"""Zone and query files, which stand in for paths."""
