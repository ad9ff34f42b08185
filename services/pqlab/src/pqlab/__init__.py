"""pqlab: a lab for post-quantum DNSSEC."""
