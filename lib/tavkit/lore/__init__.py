"""World Info: which entries a chat activates, where their text goes, and why."""
