"""Playing stories. Open one with `session.opened`, then hand it to `turns`, `moves` or `facts`."""
