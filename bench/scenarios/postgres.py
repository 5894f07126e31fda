"""Keyed appends to one workspace on PostgreSQL, against pgbench inserting the same rows."""

import re
import subprocess

import binaries
import model
import report
import servers
import streams
import wrk
from report import AtLeast
from rounds import in_turns
from settings import BenchError, Settings

LOAD = wrk.Load()

# The copy has the log's columns and indexes. Its defaults are a real entry's values.
COPY_THE_TABLE = r"""
CREATE TABLE copies (LIKE entries INCLUDING ALL);
SELECT format('ALTER TABLE copies ALTER %I SET DEFAULT %L', key, value)
FROM jsonb_each_text((SELECT to_jsonb(entries) FROM entries WHERE kind = 'chat' LIMIT 1))
\gexec
CREATE SEQUENCE copies_seq;
ALTER TABLE copies ALTER seq SET DEFAULT nextval('copies_seq');
"""
INSERT = "INSERT INTO copies DEFAULT VALUES;"


def run(settings: Settings) -> None:
    print(f"  {LOAD.connections} clients each, {settings.seconds} s a round")
    psql = binaries.tool("psql", package="postgresql")
    with (
        servers.postgres() as database,
        servers.byline(settings, database) as workspace,
        model.furnished(workspace, settings),
    ):
        entries = workspace.new_thread().entries
        streams.fill(entries, 1)
        command = [psql, "--quiet", "--no-psqlrc", "--set", "ON_ERROR_STOP=1", database]
        subprocess.run(command, input=COPY_THE_TABLE, text=True, check=True)
        ours, theirs = in_turns(
            settings,
            lambda: wrk.append_and_catch_up(workspace, [entries], LOAD, settings),
            lambda: _pgbench(database, settings),
        )
    report.compare(wrk.rates("Byline", ours), wrk.rates("pgbench", theirs), AtLeast(1.5))
    wrk.report_catch_up("catching up", ours)


def _pgbench(database: str, settings: Settings) -> wrk.Round:
    load = [f"--client={LOAD.connections}", f"--time={settings.seconds}", "--protocol=prepared"]
    program = binaries.tool("pgbench", package="postgresql")
    command = [program, *load, "--no-vacuum", "--file=-", database]
    printed = subprocess.check_output(command, input=INSERT, text=True)
    count = re.search(r"actually processed: (\d+)", printed)
    rate = re.search(r"tps = ([\d.]+)", printed)
    if not (count and rate):
        raise BenchError(f"pgbench printed no rate:\n{printed}")
    return wrk.Round(int(count[1]), int(count[1]) / float(rate[1]))
