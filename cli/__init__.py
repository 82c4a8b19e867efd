"""The `tav` command: parse, call the library, print."""
