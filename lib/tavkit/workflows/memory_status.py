"""How much a memory holds and what upkeep has yet to do. No one's words are in it."""

import os

from tavkit.base.jsonio import Json
from tavkit.config import Config
from tavkit.recall.items import KIND, KINDS
from tavkit.store import marks, vectors
from tavkit.store.database import store_path, version_of
from tavkit.store.memory import Memory, scopes
from tavkit.workflows import memory_compress, memory_embed
from tavkit.workflows.memory import over_capacity


def status(memory: Memory, config: Config) -> Json:
    db, path, model = memory.db, store_path(config), memory_embed.Embedder(config).name
    with memory.reading() as shelf:
        counts = {f"{kind}s": shelf.holding(KIND + kind).bit_count() for kind in KINDS}
        merged = counts["notes"] - shelf.unsummarised("note").bit_count()
        return {
            **{name: value for name, value in memory.scope._asdict().items() if value},
            **counts,
            "notes": counts["notes"] - merged,
            "merged_notes": merged,
            "forgotten": len(shelf.forgotten()),
            "over_capacity": over_capacity(memory, config),
            "embed_model": model or None,
            "backlog": {
                "compress": shelf.unsummarised("turn").bit_count(),
                "embed": vectors.missing(shelf, model).bit_count() if model else 0,
            },
            "last_failure": {
                "compress": marks.get(db, memory_compress.FAILURE),
                "embed": marks.get(db, memory_embed.FAILURE),
            },
            "store": {
                "path": str(path),
                "version": version_of(db),
                "bytes": os.path.getsize(path) if os.path.exists(path) else 0,
                "scopes": len(scopes(db)),
            },
        }
