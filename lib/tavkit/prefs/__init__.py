"""dsh's model settings as values: channels, remembered choices, checks, and exact YAML edits."""
