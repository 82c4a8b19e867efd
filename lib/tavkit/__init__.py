"""Character cards, lorebooks, prompts, stories and agent memory."""

__version__ = "0.1.0"
