"""The tables of stories. Only a story's own row ever changes; the rest are written once.

A story and its forks share a `tree`. What they know is kept in numbered layers. A floor is the
layer that holds its own text, and any other layer counts where it is pinned to a floor.
"""

SCHEMA = (
    # An id may be used again after a removal, but not a `serial`, which is the `writer` of
    # floors and pins. `base` is where a fork began. `forebears` pairs each story that it descends
    # from with the last layer that it inherited. `draft` is the layer of an unfinished turn.
    """CREATE TABLE stories (
        id TEXT PRIMARY KEY, serial INTEGER NOT NULL, tree TEXT NOT NULL, head INTEGER NOT NULL,
        base INTEGER, draft INTEGER, created TEXT NOT NULL,
        forebears BLOB NOT NULL, setup BLOB NOT NULL
    )""",
    "CREATE TABLE story_counter (last_layer INTEGER NOT NULL)",
    "INSERT INTO story_counter VALUES (0)",
    # Messages are apart, so that a walk up the tree reads few pages.
    """CREATE TABLE story_floors (
        id INTEGER PRIMARY KEY, tree TEXT NOT NULL, parent INTEGER, number INTEGER NOT NULL,
        writer INTEGER NOT NULL, hidden INTEGER NOT NULL
    )""",
    "CREATE INDEX story_children ON story_floors (tree, parent)",
    "CREATE INDEX story_hidden ON story_floors (tree, number) WHERE hidden",
    "CREATE TABLE story_messages (floor INTEGER PRIMARY KEY, message BLOB NOT NULL)",
    "CREATE TABLE story_requests (floor INTEGER PRIMARY KEY, base INTEGER, packed BLOB NOT NULL)",
    """CREATE TABLE story_pins (
        tree TEXT, floor INTEGER, layer INTEGER, by_hand INTEGER NOT NULL,
        writer INTEGER NOT NULL,
        PRIMARY KEY (tree, floor, layer)
    ) WITHOUT ROWID""",
    # World state, variables, lore timers and the chat's book. A null value removes the key.
    """CREATE TABLE story_writes (
        id INTEGER PRIMARY KEY, tree TEXT NOT NULL, kind TEXT NOT NULL, key TEXT NOT NULL,
        layer INTEGER NOT NULL, value BLOB
    )""",
    "CREATE INDEX story_keys ON story_writes (tree, kind, key, layer)",
    # The cards, books and presets that were given by path.
    """CREATE TABLE story_copies (
        tree TEXT, digest TEXT, value BLOB NOT NULL, PRIMARY KEY (tree, digest)
    )""",
)
