"""A report for someone who will not open pqlab: a PDF, and the same as one HTML file."""
