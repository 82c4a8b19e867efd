"""Character cards: every container and dialect in, one V3 document inside, and back out."""
