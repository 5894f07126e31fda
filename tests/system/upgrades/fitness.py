"""Whether a database is fit to be kept: it has one of everything, and nothing in it comes due."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from stage.binary import ROOT
from upgrades.everything.operating import FAR_OFF_MS

KINDS = ROOT / "crates/byline-types/src/entry/fact.rs"

# Their rows are work under way, or are forgotten with time.
TRANSIENT_TABLES = {"deletions", "forwards", "replays", "rule_drops", "rule_watches"}
# These have a value only while work is under way.
TRANSIENT_COLUMNS = {"connections.renewing_until", "sandboxes.takes_steering"}
# Kinds of entry that no sample can be given. There is none so far.
ABSENT_KINDS: set[str] = set()

# What a server would take up by itself, at once or on a later date.
DUE = [
    "deletions",
    "forwards",
    "runs WHERE handover_seq IS NULL",
    f"turns WHERE due_at < {FAR_OFF_MS}",
    f"rule_runs WHERE due_at < {FAR_OFF_MS}",
    f"approvals WHERE status = 'pending' AND expires_at < {FAR_OFF_MS}",
]


def faults(path: Path) -> list[str]:
    with closing(sqlite3.connect(path)) as database:
        lacking = [*unused_places(database), *missing_kinds(database)]
        due = [rows for rows in DUE if has(database, rows)]
    return [f"The sample lacks {thing}." for thing in lacking] + [
        f"The sample has work that comes due: {rows}." for rows in due
    ]


def has(database: sqlite3.Connection, rows: str) -> bool:
    return database.execute(f"SELECT 1 FROM {rows}").fetchone() is not None


def unused_places(database: sqlite3.Connection) -> Iterator[str]:
    listing = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
    for table in sorted({name for (name,) in database.execute(listing)} - TRANSIENT_TABLES):
        if not has(database, table):
            yield f"a row in {table}"
            continue
        columns = database.execute("SELECT name, dflt_value FROM pragma_table_info(?)", [table])
        for column, default in columns.fetchall():
            is_used = has(database, f'{table} WHERE "{column}" IS NOT {default or "NULL"}')
            if not is_used and f"{table}.{column}" not in TRANSIENT_COLUMNS:
                yield f"a value in {table}.{column}"


def missing_kinds(database: sqlite3.Connection) -> Iterator[str]:
    declared = set(re.findall(r'^ +"([a-z_.]+)" => [A-Z]', KINDS.read_text(), re.MULTILINE))
    stored = {kind for (kind,) in database.execute("SELECT DISTINCT kind FROM entries")}
    assert stored <= declared, f"{KINDS.name} is not read rightly: it lacks {stored - declared}"
    for kind in sorted(declared - stored - ABSENT_KINDS):
        yield f"an entry of the kind {kind}"
