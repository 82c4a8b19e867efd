"""The SQLite store that holds memory and stories."""
