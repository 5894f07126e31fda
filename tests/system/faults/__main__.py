"""Injects faults into servers at work. Exits 1 if a check then fails, and keeps their logs."""

import argparse
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from faults import checks, rounds
from faults.history import History

SHOWN = 5


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tests/system/faults/run", description=__doc__)
    parser.add_argument("--seed", type=int, default=1, help="chooses the faults and the work")
    parser.add_argument("--faults", type=int, default=20, help="in all (default: 20)")
    parser.add_argument("--database", choices=rounds.STAGES, help="(default: half on each)")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keeps the logs here in any case")
    parser.add_argument("--in-namespace", action="store_true", help=argparse.SUPPRESS)
    return parser.parse_args()


def again(*flags: str) -> list[str]:
    """This same command. Of two values for a flag, the later counts."""
    return [sys.executable, "-m", "faults", *sys.argv[1:], *flags]


def report(history: History) -> bool:
    for name, count in checks.tally(history).items():
        print(f"  {count:>7,} {name}")
    all_hold = True
    for check in checks.CHECKS:
        problems = list(check(history))
        name = check.__name__.replace("_", " ")
        print(f"FAILED {name} ({len(problems)})" if problems else f"ok     {name}")
        for problem in problems[:SHOWN]:
            print(f"         {problem}")
        all_hold &= not problems
    return all_hold


def main() -> int:
    arguments = parse_arguments()
    seed, faults, database = arguments.seed, arguments.faults, arguments.database
    if database is None:
        shares = {"postgres": faults - faults // 2, "sqlite": faults // 2}
        commands = [again(f"--database={name}", f"--faults={n}") for name, n in shares.items()]
        return max(subprocess.call(command) != 0 for command in commands)
    if database == "sqlite" and not arguments.in_namespace:
        # The small disk is then seen by this process and its children alone, and goes with them.
        unshare = ["unshare", "--mount", *(["--map-root-user"] if os.geteuid() else [])]
        os.execvp("unshare", [*unshare, *again("--in-namespace")])

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sys.stdout.reconfigure(line_buffering=True)
    folder = Path(
        tempfile.mkdtemp(prefix=f"byline-faults-{database}-", dir=arguments.keep)
    ).resolve()
    print(f"{faults} faults on {database}, seed {seed}, in {folder}")
    if not report(rounds.play(database, seed, faults, folder)):
        print(f"The servers' logs and the workspace's are in {folder}")
        return 1
    if not arguments.keep:
        shutil.rmtree(folder)
    return 0


if __name__ == "__main__":
    sys.exit(main())
