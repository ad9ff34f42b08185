"""The HTTP service: a folder per feature, whose routes only delegate."""
