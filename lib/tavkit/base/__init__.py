"""What every layer may use: errors, JSON, YAML, text, times and limits."""
