"""Importing from dsh-liketavern: its data folder, or the one-file export of a session."""
