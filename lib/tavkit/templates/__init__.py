"""Scripted cards: EJS templates as ST-Prompt-Template runs them, and MVU variables."""
