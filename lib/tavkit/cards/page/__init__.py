"""A card as one HTML page. Its text is escaped, and its own HTML runs only in sandboxed frames."""
