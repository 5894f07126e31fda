"""Work on documents that are as large, or as awkward, as the limits allow."""

import json

import wire
from client import Client
from company.folders import Company
from prose import Prose
from settings import BenchError, Settings
from stalls.work import Work

MIB = 1024 * 1024
REPLACEMENTS = 1000
FIRST_LINE, LAST_LINE = "First1\n", "Last1\n"


def replacements(company: Company, settings: Settings) -> Work:
    member, prose = company.client(company.landmarks.member), Prose(seed=5)
    marks = [f"[{n:04}]" for n in range(REPLACEMENTS)]
    room = _bytes(7, settings) // REPLACEMENTS - len(marks[0])
    path = _create(member, "".join(prose.document(room) + mark for mark in marks))
    edits = [{"old": mark, "new": mark.replace("[", "(")} for mark in marks]
    return member.posting(f"{path}/edits", {"baseVersion": 1, "edits": edits}).call


def one_word_edit(company: Company, settings: Settings) -> Work:
    member = company.client(company.landmarks.member)
    text = FIRST_LINE + Prose(seed=5).document(_bytes(8, settings) - len(FIRST_LINE))
    return member.posting(f"{_create(member, text)}/edits", _renumbering(FIRST_LINE)).call


def blame(company: Company, settings: Settings) -> Work:
    """The second revision changes both ends, so that no common end spares comparing the lines."""
    member = company.client(company.landmarks.member)
    lines = (_bytes(8, settings) - len(FIRST_LINE + LAST_LINE)) // 2
    path = _create(member, FIRST_LINE + "a\n" * lines + LAST_LINE)
    member.post(f"{path}/edits", _renumbering(FIRST_LINE, LAST_LINE))
    return lambda: member.get(f"{path}/blame")


def render(company: Company, settings: Settings) -> Work:
    item = "- a\n"
    texts = [item * (_bytes(8, settings) // len(item))]
    return company.client(company.landmarks.member).posting("render", {"texts": texts}).call


def nested_schema(company: Company, settings: Settings) -> Work:
    """Each level refers twice to the next, and the content fails the last by every path."""
    depth = settings.size(19, quick=8)
    levels: dict[str, object] = {
        f"level{n}": {"anyOf": [{"$ref": f"#/$defs/level{n + 1}"}] * 2} for n in range(depth)
    }
    levels[f"level{depth}"] = {"type": "string"}
    kind = {"name": "nested", "schema": {"$ref": "#/$defs/level0", "$defs": levels}}
    artifact = {"kind": "nested", "name": "Nested", "content": 1}

    def work() -> None:
        try:
            company.client(company.landmarks.admin).post("kinds", kind)
            company.client(company.landmarks.member).post("artifacts", artifact)
        except wire.StatusError as refusal:
            # The server may refuse the schema, the content, or the time that checking takes.
            if "schema" not in json.loads(refusal.detail)["code"]:
                raise
        else:
            raise BenchError("content that does not fit its schema was stored")

    return work


def _renumbering(*lines: str) -> dict[str, object]:
    edits = [{"old": line, "new": line.replace("1", "2")} for line in lines]
    return {"baseVersion": 1, "edits": edits}


def _bytes(mib: int, settings: Settings) -> int:
    return settings.size(mib * MIB, quick=mib * MIB // 64)


def _create(client: Client, text: str) -> str:
    made = client.post("artifacts", {"kind": "doc", "name": "Large", "content": text})
    return f"artifacts/{made['id']}"
