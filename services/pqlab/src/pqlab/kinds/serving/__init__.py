"""`kind: serving`: a name server alone, under a zone's queries at a rate."""
