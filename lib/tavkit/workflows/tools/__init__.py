"""The tools that a model can call, in a story's turn, from `tav tool` and over MCP."""
