"""Every run that was made: rows in a database, samples in Parquet files."""
