"""What searches have measured, in one SQLite file in the user's cache folder.

Anything that goes wrong with it only makes a search slower.
"""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs

LARGEST_BYTES = 2_000_000_000
# A change to how audio is measured needs another name.
FILE_NAME = "search-1.sqlite"
SCHEMA = """
PRAGMA auto_vacuum = FULL;
PRAGMA page_size = 16384;
PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, version TEXT, used REAL, size INTEGER);
CREATE TABLE IF NOT EXISTS contents (key TEXT PRIMARY KEY, content BLOB);
"""


def index_path() -> Path:
    return platformdirs.user_cache_path("timbrel", False) / FILE_NAME


def version_of(path: str) -> str:
    """Changes with the file, even if its time of modification is put back."""
    try:
        status = os.stat(path)  # noqa: PTH116
    except OSError:
        return ""
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


class Index:
    def __init__(self) -> None:
        self._used: list[tuple[float, str]] = []
        self._database = sqlite3.connect(":memory:")
        for _ in range(2):  # A damaged one is removed, and then made again.
            with self._guarded():
                index_path().parent.mkdir(parents=True, exist_ok=True)
                index_path().touch(0o600)
                self._database.close()
                self._database = sqlite3.connect(index_path(), timeout=2)
                self._database.executescript(SCHEMA)
                break

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            if getattr(error, "sqlite_errorname", "") in ("SQLITE_CORRUPT", "SQLITE_NOTADB"):
                self._database.close()
                with suppress(OSError):
                    index_path().unlink()

    def get(self, key: str, version: str) -> bytes | None:
        query = (
            "SELECT content FROM entries JOIN contents USING (key) WHERE key = ? AND version = ?"
        )
        with self._guarded():
            for (content,) in self._database.execute(query, (key, version)).fetchall():
                self._used.append((time.time(), key))
                return content
        return None

    def put(self, key: str, version: str, content: bytes) -> None:
        with self._guarded(), self._database:
            entry = key, version, time.time(), len(content)
            self._database.execute("REPLACE INTO entries VALUES (?, ?, ?, ?)", entry)
            self._database.execute("REPLACE INTO contents VALUES (?, ?)", (key, content))

    def close(self) -> None:
        """Beyond the limit, what has gone unused for longest is dropped."""
        totals = "SELECT key, SUM(size) OVER (ORDER BY used DESC, key) AS total FROM entries"
        with self._guarded(), self._database:
            self._database.executemany("UPDATE entries SET used = ? WHERE key = ?", self._used)
            for table in ("contents", "entries"):
                beyond = f"SELECT key FROM ({totals}) WHERE total > {LARGEST_BYTES}"
                self._database.execute(f"DELETE FROM {table} WHERE key IN ({beyond})")
        self._database.close()
