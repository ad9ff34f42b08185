"""`kind: sizes`: how large a zone's answers would be under each algorithm. Nothing is signed or sent."""
