"""Statistics, and the files, tables and charts that show them."""
