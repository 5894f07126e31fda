"""Sends a server generated requests for every operation in its OpenAPI document."""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

from bad_input.furniture import furnish
from stage.binary import ENVIRONMENT
from stage.member import HTTP, Member
from stage.model import ScriptedModel
from stage.oauth import OAuthProvider
from stage.postgres import Postgres
from stage.site import Node, Site
from stage.tracker import Tracker
from stage.workspace import Workspace

# Below this share of operations with a success, the requests are not getting past the door.
LEAST_REACHED = 0.6


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tests/system/bad_input/fuzz", description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--examples", type=int, default=100, help="for each operation")
    parser.add_argument("--boundaries", action="store_true", help="also each field's edge cases")
    parser.add_argument("--postgres", action="store_true", help="in place of SQLite")
    return parser.parse_args()


def schemathesis(owner: Member, things: dict, arguments: argparse.Namespace) -> int:
    command = [
        Path(sys.executable).with_name("schemathesis"),
        "run",
        f"{owner.node.url}/api/v1/openapi.json",
        f"--header=Authorization: Bearer {owner.token}",
        f"--seed={arguments.seed}",
        f"--max-examples={arguments.examples}",
        "--phases=coverage,fuzzing" if arguments.boundaries else "--phases=fuzzing",
        "--checks=not_a_server_error",
        "--mode=all",
        "--max-redirects=0",
        "--request-timeout=60",
        "--generation-database=none",
        "--suppress-health-check=all",
        "--warnings=off",
    ]
    hooks = {"SCHEMATHESIS_HOOKS": "bad_input.hooks", "THINGS": json.dumps(things)}
    return subprocess.call(command, env=ENVIRONMENT | hooks)


def counts(node: Node) -> dict[tuple[str, str], int]:
    """The server's own count of its answers, by route and outcome."""
    series = r'byline_request_seconds_count\{route="(\w+)",outcome="(\w+)"\} (\d+)'
    found = re.findall(series, HTTP.get(f"{node.url}/metrics").text)
    return {(route, outcome): int(count) for route, outcome, count in found}


def report(node: Node, before: dict[tuple[str, str], int]) -> bool:
    sent = {key: count - before.get(key, 0) for key, count in counts(node).items()}
    tried = {route for (route, _), count in sent.items() if count}
    reached = {route for route in tried if sent.get((route, "ok"))}
    print(f"{sum(sent.values()):,} requests; {len(reached)} of {len(tried)} routes took one")
    print(f"Only refused: {', '.join(sorted(tried - reached))}")
    # A worker that chokes on something stored answers nobody, and says so only here.
    lines = node.log.read_text().splitlines()
    errors = [line for line in lines if '"level":"ERROR"' in line or "panicked" in line]
    for error in errors[:20]:
        print(f"The server logged {error}")
    return not errors and len(reached) >= LEAST_REACHED * len(tried) > 0


def main() -> int:
    arguments = parse_arguments()
    interfaces = Path("/proc/net/route").read_text().splitlines()[1:]
    if interfaces or Path.cwd() != Path("/tmp"):
        sys.exit("Start this with tests/system/bad_input/fuzz, which takes the network away.")
    with ExitStack() as stack:
        database = stack.enter_context(closing(Postgres())).url if arguments.postgres else None
        site = stack.enter_context(closing(Site(Path(tempfile.mkdtemp()), database)))
        workspace = Workspace(site.node())
        model = stack.enter_context(closing(ScriptedModel()))
        provider = stack.enter_context(closing(OAuthProvider()))
        tracker = stack.enter_context(closing(Tracker(provider)))
        things = {"own": [workspace.ada.id, *(key["id"] for key in workspace.ada.list("keys"))]}
        things |= {use: furnish(workspace, model, tracker, use) for use in ("kept", "spare")}
        before = counts(workspace.node)
        code = schemathesis(workspace.ada, things, arguments)
        is_sound = report(workspace.node, before)
        workspace.ada.get("me")
        site.heads()
    return code or int(not is_sound)


if __name__ == "__main__":
    sys.exit(main())
