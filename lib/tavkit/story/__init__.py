"""Stories as values: floors, world state, variables, and the chats that they come from."""
