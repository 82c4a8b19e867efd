"""MVU: variables that a model updates with commands in its replies. They are parsed, never run."""
