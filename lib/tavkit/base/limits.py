"""Every size, nesting and time limit. The comment above each is its entry in docs/limits.md."""

KB = 1024
MB = 1024 * KB

# Levels of nesting in a JSON or YAML document.
NESTING = 254
# One text file, JSON document or JSON line.
DOCUMENT_BYTES = 128 * MB
# Values that the aliases of a YAML document may add to it.
YAML_ALIAS_VALUES = 100_000
# Text that the aliases of a YAML document may add to it.
YAML_ALIAS_BYTES = 32 * MB
# Wait for another process to release a lock.
LOCK_SECONDS = 30
