"""Regex scripts, and JavaScript regexes for whoever else needs them."""
