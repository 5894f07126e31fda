"""The API only grows."""

import pytest

from stage.member import HTTP
from upgrades.compatibility import breaks
from upgrades.release import releases

W = "/api/v1/workspaces/{slug}"
GONE = object()
TEXT, NULLABLE = {"type": "string"}, {"type": ["string", "null"]}


def route(path, *rest):
    return ("paths", W + path, *rest)


def schema(*rest):
    return ("components", "schemas", *rest)


def changed(place, value):
    """The first release's document, before and after one change. A function gets the old value."""
    old, new = releases()[0].openapi, releases()[0].openapi
    *path, last = place
    parent = new
    for key in path:
        parent = parent[key]
    if value is GONE:
        del parent[last]
    else:
        parent[last] = value(parent[last]) if callable(value) else value
    return old, new


def adding(item):
    return lambda items: [*items, item]


def without(item):
    return lambda items: [other for other in items if other != item]


def query(**more):
    return {"name": "q", "in": "query", "schema": TEXT, **more}


def test_no_program_that_was_written_for_a_release_breaks(node):
    current = HTTP.get(f"{node.url}/api/v1/openapi.json").json()

    for release in releases():
        assert breaks(release.openapi, current) == [], release.folder.name


@pytest.mark.parametrize(
    ("fault", "place", "value"),
    [
        ("is gone", route("/threads"), GONE),
        ("is gone", route("/threads", "post"), GONE),
        ("has another operationId", route("/threads", "get", "operationId"), "other"),
        ("no longer answers 201", route("/threads", "post", "responses", "201"), GONE),
        ("lost application/json", route("/me", "get", "responses", "200", "content"), {}),
        ("takes fewer credentials", route("/join", "post", "security"), GONE),
        ("takes fewer credentials", ("security",), without({"cookie": []})),
        ("now requires a body", route("/me", "get", "requestBody"), {"required": True}),
        ("now requires query q", route("/me", "get", "parameters"), adding(query(required=True))),
        ("lost query limit", route("/threads", "get", "parameters"), lambda given: given[:-1]),
        ("now requires private", schema("NewThread", "required"), adding("private")),
        ("lost private", schema("NewThread", "properties", "private"), GONE),
        ("no longer takes null", schema("NewThread", "properties", "key"), TEXT),
        ("has a tighter maxLength", schema("NewThread", "properties", "title", "maxLength"), 9),
        ("has a tighter minimum", schema("Limits", "properties", "seconds", "minimum"), 9),
        ("has another default", schema("NewThread", "properties", "private", "default"), True),
        ("now takes only some words", schema("NewThread", "properties", "title", "enum"), ["a"]),
        ("no longer takes array", schema("Payloads", "anyOf"), lambda choices: choices[:1]),
        ("now refuses other fields", schema("Payload", "additionalProperties"), False),
        ("lost the word viewer", schema("Role", "enum"), without("viewer")),
        ("lost the word sandbox", schema("RunKind", "oneOf"), lambda choices: choices[:-1]),
        ("items[]: lost title", schema("Thread", "properties", "title"), GONE),
        ("may now lack title", schema("Thread", "required"), without("title")),
        ("title: may now be null", schema("Thread", "properties", "title"), NULLABLE),
        ("seq: may now be number", schema("Entry", "properties", "seq"), {"type": "number"}),
        ("default: lost code", schema("Problem", "properties", "code"), GONE),
    ],
)
def test_a_break_is_found(fault, place, value):
    assert any(found.endswith(fault) for found in breaks(*changed(place, value)))


@pytest.mark.parametrize(
    ("place", "value"),
    [
        (route("/new"), {"get": {}}),
        (route("/me", "get", "summary"), "Other words."),
        (route("/me", "get", "parameters"), adding(query())),
        (schema("NewThread", "properties", "colour"), TEXT),
        (schema("NewThread", "properties", "title"), NULLABLE),
        (schema("NewThread", "required"), []),
        (schema("NewThread", "properties", "title", "default"), "Untitled"),
        (schema("Thread", "properties", "colour"), TEXT),
        (schema("Thread", "required"), adding("runId")),
        (schema("RunStatus", "enum"), adding("paused")),
    ],
)
def test_growth_is_no_break(place, value):
    assert breaks(*changed(place, value)) == []
