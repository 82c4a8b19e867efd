"""Every size, nesting and time limit. The comment above each is its entry in docs/limits.md."""

KB = 1024
MB = 1024 * KB

# --- Any input
# One text file, JSON document or JSON line.
DOCUMENT_BYTES = 128 * MB
# Levels of nesting in a JSON or YAML document.
NESTING = 254
# Values that the aliases of a YAML file may add to it.
YAML_ALIAS_VALUES = 100_000
# Text that the aliases of a YAML file may add to it.
YAML_ALIAS_BYTES = 32 * MB

# --- Cards
# A card's JSON inside a PNG or an archive, once decoded and inflated.
CARD_BYTES = 64 * MB
# Values in that JSON, estimated by its commas and opening brackets.
CARD_VALUES = 2_000_000
# One member of a CHARX or BYAF archive, once inflated.
MEMBER_BYTES = 512 * MB
# All members of a CHARX or BYAF archive, once inflated.
ARCHIVE_BYTES = 2048 * MB
# An image that is held in memory: a WebP card, or a portrait that has to be converted.
IMAGE_BYTES = 64 * MB
# Pixels of an image that has to be converted to PNG, over all of its frames.
IMAGE_PIXELS = 100_000_000
# Assets that one JSON or YAML card holds as data: URIs.
INLINE_BYTES = 8 * MB
# Assets that one rendered page holds, counted each time that its texts show them.
PAGE_ASSET_BYTES = 32 * MB
# HTML documents in one message of a rendered page that get a frame. The rest are shown as code.
PAGE_COVERS = 32

# --- Lore, macros and prompts
# Messages that a lore scan reads, whatever the settings say, as in SillyTavern.
SCAN_MESSAGES = 1000
# Depth of an injection into the chat, as in SillyTavern.
DEPTH_MESSAGES = 10_000
# Macros within macros.
MACRO_NESTING_LEVELS = 100
# Characters that macros or regex scripts may write for one text, beyond 50 times its size.
EXPANSION_CHARACTERS = 30_000_000
# Drafts of one prompt, when its templates keep asking for more entries or more room.
PROMPT_ROUNDS = 8
# Laying out one graph with Graphviz.
GRAPHVIZ_SECONDS = 60

# --- Regexes and templates
# CPU time for one regex over one text.
JS_SECONDS = 2
# CPU time that each text adds to the allowance of a batch of regexes.
JS_ITEM_SECONDS = 0.05
# CPU time for all the templates of one prompt or one message.
SANDBOX_SECONDS = 3
# Memory of one JavaScript context.
JS_MEMORY_BYTES = 512 * MB
# One result from JavaScript, as JSON.
JS_OUTPUT_BYTES = 64 * MB
# What one template may print, and all the variable macros of a prompt or a message.
TEMPLATE_OUTPUT_BYTES = 16 * MB
# A text that a template hands to `evalTemplate`, `getwi` or `parseJSON`, and what its patch copies.
TEMPLATE_ARGUMENT_BYTES = 1 * MB
# Lore entries that a template matches against keywords in one call.
TEMPLATE_MATCHED_ENTRIES = 50_000
# Operations in one JSON Patch of a template.
TEMPLATE_PATCH_OPERATIONS = 1024
# All the variables of a scene with scripts, as JSON.
VARIABLES_BYTES = 8 * MB
# MVU commands that are taken from one message.
MVU_COMMANDS = 1024
# Levels of nesting in an MVU value, and steps in its path.
MVU_NESTING = 64

# --- Logs and memory
# One row of a dsh log that holds something said. Rows of other kinds may be of any size.
LOG_ROW_BYTES = 32 * MB
# Hits of one search, and turns on each side of an expanded one.
SEARCH_HITS = 100_000
# Characters of one note that a model writes.
TOOL_NOTE_CHARACTERS = 4000
# Characters at the start of a text that are embedded.
EMBED_CHARACTERS = 2000
# Characters of a prompt that the hook searches for: half from its start and half from its end.
HOOK_PROMPT_CHARACTERS = 4000
# Time that one call of the hook spends on taking in logs. The next call goes on from there.
HOOK_INGEST_SECONDS = 1.0

# --- Waits
# For another process to release a lock.
LOCK_SECONDS = 30
# For one holder of a lock of dsh's, as dsh does.
DSH_LOCK_SECONDS = 2
# Of the hook, for another writer to the store. It then recalls from what is there.
HOOK_LOCK_SECONDS = 0.3
# For the turns that were started earlier on the same story.
TURN_WAIT_SECONDS = 600
# For a connection to a model server.
CONNECT_SECONDS = 15
# For a silent model server, unless its channel sets `streamIdleTimeoutMs`.
MODEL_IDLE_SECONDS = 300
# For a server's `Retry-After`, unless the channel's `maxDelayMs` is longer.
RETRY_AFTER_SECONDS = 60
# For a server's `Retry-After`, under unlimited retries.
UNLIMITED_RETRY_AFTER_SECONDS = 3600
# For an endpoint to embed a query.
EMBED_QUERY_SECONDS = 10
# For an endpoint to embed a batch of texts.
EMBED_BATCH_SECONDS = 60
# After a failed run of `memory embed`. It doubles with each failure in a row.
EMBED_FIRST_PAUSE_SECONDS = 60
# After many failed runs of `memory embed`.
EMBED_LONGEST_PAUSE_SECONDS = 6 * 3600
