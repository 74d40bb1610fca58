"""The library folder and its SQLite database: opening, migrating, reading and writing."""

import logging
import os
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from timbrel.errors import TimbrelError
from timbrel.library.schema import APPLICATION_ID, MIGRATIONS

log = logging.getLogger(__name__)

_WAIT_SECONDS = 60
Parameters = Sequence[object] | dict[str, Any]


def default_folder() -> Path:
    if chosen := os.environ.get("TIMBREL_LIBRARY"):
        return Path(chosen)
    from platformdirs import user_data_path

    return user_data_path("timbrel", appauthor=False)


def id_list(ids: Iterable[Any]) -> str:
    """Any number of ids as one parameter, for `IN (SELECT value FROM json_each(?))`."""
    return str([int(number) for number in ids])


class Store:
    """All access to the database. Each thread gets a connection of its own."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.expanduser().absolute()
        self.path = self.folder / "library.sqlite"
        self._threads = threading.local()
        self._connections: list[sqlite3.Connection] = []
        self._checked = False
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise TimbrelError(
                f"Cannot make a library at {self.folder}: {error.strerror}. "
                "Choose another folder with --library."
            ) from None
        try:
            with self._explained():
                self._migrate()
        except TimbrelError:
            self.close()
            raise

    def close(self) -> None:
        while self._connections:
            self._connections.pop().close()
        self._threads = threading.local()

    def rows(self, sql: str, parameters: Parameters = ()) -> list[Any]:
        with self._explained():
            return self._db.execute(sql, parameters).fetchall()

    def value(self, sql: str, parameters: Parameters = ()) -> Any:
        """The first column of the first row, or None."""
        found = self.rows(sql, parameters)
        return found[0][0] if found else None

    def setting(self, name: str) -> Any:
        return self.value("SELECT value FROM settings WHERE name = ?", [name])

    def remember(self, name: str, value: str | int) -> None:
        if self.setting(name) != value:
            with self.transaction() as db:
                db.execute("INSERT OR REPLACE INTO settings VALUES (?, ?)", [name, value])

    @contextmanager
    def transaction(self, *, durable: bool = True) -> Iterator[sqlite3.Connection]:
        """All or nothing. `durable=False` lets a power cut lose it whole, to save a disk flush."""
        with self._explained():
            db = self._db
            if db.in_transaction:
                yield db
                return
            self._check_before_first_write()
            db.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            db.execute("BEGIN IMMEDIATE")
            with db:
                yield db

    @contextmanager
    def files_lock(self) -> Iterator[None]:
        """Held while scanning, tagging or forgetting, so that such commands take turns."""
        from filelock import FileLock, Timeout

        lock = FileLock(self.folder / "files.lock")
        try:
            lock.acquire(timeout=0)
        except Timeout:
            log.warning("Waiting for another command that is changing this library.")
            lock.acquire()
        try:
            yield
        finally:
            lock.release()

    @property
    def _db(self) -> sqlite3.Connection:
        if not hasattr(self._threads, "db"):
            db = sqlite3.connect(
                self.path, timeout=_WAIT_SECONDS, isolation_level=None, check_same_thread=False
            )
            self._connections.append(db)
            db.execute("PRAGMA foreign_keys = ON")
            self._threads.db = db
        connection: sqlite3.Connection = self._threads.db
        return connection

    def _version(self) -> int:
        application, version, tables = self._db.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_schema) "
            "FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if tables and application != APPLICATION_ID:
            raise TimbrelError(f"{self.path} is not a Timbrel library. Choose another --library.")
        if version > len(MIGRATIONS):
            raise TimbrelError(
                f"The library in {self.folder} was made by a newer Timbrel (format {version}; "
                f"this one reads up to {len(MIGRATIONS)}). Upgrade Timbrel to open it."
            )
        return int(version)

    def _migrate(self) -> None:
        if self._version() == len(MIGRATIONS):
            return
        # Changing the journal mode does not wait for other connections, as transactions do.
        with self.files_lock():
            self._db.execute("PRAGMA journal_mode = WAL")
            with self.transaction() as db:
                for migration in MIGRATIONS[self._version() :]:
                    for statement in migration.split(";\n"):
                        db.execute(statement)
                db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
                db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")

    def _check_before_first_write(self) -> None:
        """Writing to a damaged database spreads the damage. Descriptors are too large to check."""
        if not self._checked:
            tables = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name != ?"
            for (table,) in self.rows(tables, ["descriptions"]):
                if self.value("SELECT * FROM pragma_quick_check(?)", [table]) != "ok":
                    raise self._damaged()
            self._checked = True

    def _damaged(self) -> TimbrelError:
        return TimbrelError(
            f"The library {self.path} is damaged, and was left as it is. Restore it from a "
            "backup, or scan into a new --library and import your exported labels."
        )

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                raise self._damaged() from error
            remedy = {
                sqlite3.SQLITE_BUSY: "Another command is using it; try again when that has ended.",
                sqlite3.SQLITE_FULL: "Free some space and run the command again.",
            }.get(code, "Check the folder's permissions and free space, then try again.")
            raise TimbrelError(f"Cannot use the library {self.path}: {error}. {remedy}") from error
