"""Runs Byline's benchmarks. Exits 1 if one cannot be measured; a missed target is only printed."""

import argparse
import os
import platform
import resource
import subprocess
import sys
import time
from pathlib import Path

from company.queries import QUERIES
from scenarios import SCENARIOS
from scenarios.stalls import PIECES
from settings import BenchError, Settings


def positive(text: str) -> int:
    number = int(text)
    if number < 1:
        raise argparse.ArgumentTypeError(f"{text} is less than 1")
    return number


def parse_arguments() -> tuple[list[str], Settings]:
    parser = argparse.ArgumentParser(description=__doc__)
    known = ", ".join(SCENARIOS)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"{known} (default: all)")
    parser.add_argument("--quick", action="store_true", help="tiny sizes, to see that it all runs")
    parser.add_argument("--rounds", type=positive, help="for each side (default: 5)")
    parser.add_argument("--seconds", type=positive, help="of a round under load (default: 4)")
    parser.add_argument("--rules", type=int, default=10, help="beside the bot (default: 10)")
    parser.add_argument("--byline", type=Path, metavar="PATH", help="use this, and do not build")
    parser.add_argument("--peer", type=Path, metavar="PATH", help="use this, and do not install")
    parser.add_argument(
        "--before", type=Path, metavar="PATH", help="an earlier build, for tool-calls"
    )
    parser.add_argument(
        "--keep",
        type=Path,
        metavar="FOLDER",
        help="keep the companies here, for later runs to copy",
    )
    parser.add_argument(
        "--only",
        action="append",
        choices=[*QUERIES, *PIECES],
        metavar="PART",
        help="of company or stalls, and may be repeated: %(choices)s",
    )
    arguments = parser.parse_args()
    for name in arguments.names:
        if name not in SCENARIOS:
            parser.error(f"there is no scenario {name!r}; choose from {known}")
    return arguments.names or list(SCENARIOS), Settings(
        rounds=arguments.rounds or (2 if arguments.quick else 5),
        seconds=arguments.seconds or (1 if arguments.quick else 4),
        rules=arguments.rules,
        quick=arguments.quick,
        byline=arguments.byline,
        peer=arguments.peer,
        before=arguments.before,
        keep=arguments.keep,
        only=arguments.only or [],
    )


def main() -> None:
    names, settings = parse_arguments()
    # Each reader takes a descriptor here and another in the server, which inherits this limit.
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))

    print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores")
    print(f"{settings.rounds} rounds; a furnished workspace has a bot and {settings.rules} rules")
    if settings.quick:
        print("This is a quick run, whose figures and verdicts mean nothing.")
    failed = []
    for name in names:
        print(f"\n{name}", flush=True)
        start = time.monotonic()
        try:
            SCENARIOS[name](settings)
        except (BenchError, OSError, subprocess.SubprocessError) as error:
            print(f"  error: {error}")
            failed.append(name)
        print(f"  took {time.monotonic() - start:.0f} s", flush=True)
    if failed:
        sys.exit(f"\nnot measured: {', '.join(failed)}")


if __name__ == "__main__":
    main()
