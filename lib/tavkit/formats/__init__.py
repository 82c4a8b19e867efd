"""Lorebooks, presets, regex scripts, personas and chats: each dialect is converted once, here."""
