"""Tables, plots and bundles."""
