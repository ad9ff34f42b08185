"""`kind: signing`: how long a whole zone takes to sign and to verify, and how large it gets."""
