"""What memory holds and how it is ranked, with no store and no model."""
