"""Mounting the tools, recall and the dream skill in dsh's home, and taking them out again."""
