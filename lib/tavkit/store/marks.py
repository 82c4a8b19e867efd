"""What upkeep remembers between runs. A mark holds no one's words."""

from sqlite3 import Connection
from typing import Any

from tavkit.base import jsonio


def get(db: Connection, name: str) -> Any:
    row = db.execute("SELECT value FROM marks WHERE name = ?", (name,)).fetchone()
    return jsonio.loads_fast(row[0]) if row else None


def put(db: Connection, name: str, value: Any) -> None:
    db.execute("REPLACE INTO marks VALUES (?, ?)", (name, jsonio.dumps(value)))
