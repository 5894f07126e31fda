"""Loaded by schemathesis. It puts real names into most requests, and leaves the rest as made."""

import json
import os
import random
import re

import schemathesis

THINGS = json.loads(os.environ["THINGS"])
REAL = 0.85


@schemathesis.hook
def before_call(context: schemathesis.HookContext, case: schemathesis.Case, kwargs: dict) -> None:
    # The same request always gets the same names, so a failure can be shrunk and repeated.
    dice = random.Random(ascii([case.path, case.path_parameters, case.query, case.body]))
    things = THINGS["spare" if case.method == "DELETE" else "kept"]

    def real(known: str | int | list) -> str | int:
        return dice.choice(known) if isinstance(known, list) else known

    for before, name in re.findall(r"([\w-]+)/\{(\w+)\}", case.path):
        # Ids are also picked out of answers, and the caller must not revoke or remove herself.
        is_fixed = name == "slug" or case.path_parameters.get(name) in THINGS["own"]
        if before in things["paths"] and (is_fixed or dice.random() < REAL):
            case.path_parameters[name] = real(things["paths"][before])
    # Some bodies are hardly ever valid by chance, so half are a valid one with one field changed.
    valid = things["bodies"].get(case.path.rpartition("/")[2])
    if valid and isinstance(case.body, dict) and dice.random() < 0.5:
        changes = [{dice.choice([name, *valid]): value} for name, value in case.body.items()]
        case.body = valid | dice.choice([{}, *changes])
    fields = things["fields"] | {"name": f"n{dice.randrange(10**9)}"}
    for part in (case.query, case.body):
        for name in sorted(fields.keys() & part.keys()) if isinstance(part, dict) else []:
            if dice.random() < REAL:
                part[name] = real(fields[name])

    # These ask the server to wait, which it would.
    if isinstance(case.query, dict):
        case.query.pop("live", None)
        if "wait" in case.query:
            case.query["wait"] = 0
