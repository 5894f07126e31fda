"""Adding, changing and removing a connector, and who may."""

import json
from contextlib import closing

import pytest

from connectors.calls import (
    CLOSE,
    DONE,
    SEARCH,
    Turn,
    offered,
    result_of,
    set_policies,
    states,
    told,
    tools,
)
from stage.port import Port
from stage.script import Refusal
from stage.tracker import Raw, tool

UNTOUCHED = {"close_issue": ("ask", None), "search_issues": ("ask", None)}


def test_each_tool_starts_as_ask_whatever_its_server_hints(ada, server):
    added = server.add_to(ada, " Tracker ")

    assert (added["name"], added["credential"], added["botIds"]) == ("tracker", "shared", [])
    assert states(ada) == UNTOUCHED
    close = tools(ada)["close_issue"]
    assert (close["fullName"], close["description"]) == (CLOSE.tool, "Closes an issue.")
    assert close["inputSchema"] == server.tools["close_issue"]["inputSchema"]
    assert server.calls == []


def test_a_bot_has_a_connector_only_once_it_is_given(workspace, ada, thread, scribe, model, server):
    server.add_to(ada)
    set_policies(ada, search_issues="allow")
    later = workspace.hosted_bot("later")

    assert "not given" in result_of(SEARCH, thread, model)["error"]
    assert (offered(model), ada.get(f"bots/{later}")["connectors"]) == (set(), [])

    ada.patch(f"bots/{scribe}", connectors=["tracker"])

    assert result_of(SEARCH, thread, model) == DONE
    assert offered(model) == {CLOSE.tool, SEARCH.tool}
    assert [(call.tool, call.arguments) for call in server.calls] == [
        ("search_issues", SEARCH.arguments)
    ]
    assert ada.get("connectors/tracker")["botIds"] == [scribe]


@pytest.mark.both_databases
def test_a_name_that_is_added_again_gives_no_bot_its_tools(ada, thread, scribe, model, tracker):
    ada.delete("connectors/tracker")

    assert ada.list("connectors") == ada.get(f"bots/{scribe}")["connectors"] == []
    tracker.add_to(ada)
    assert states(ada) == UNTOUCHED
    assert "error" in result_of(SEARCH, thread, model)
    assert (offered(model), tracker.calls) == (set(), [])


@pytest.mark.parametrize("loss", ["removed", "replaced", "taken from the bot", "denied"])
def test_an_approved_call_is_not_made_if_its_tool_went_while_it_waited(
    ada, thread, scribe, model, tracker, loss
):
    turn = Turn.making(CLOSE, thread, model)
    call = turn.waiting()
    if loss == "denied":
        set_policies(ada, close_issue="deny")
    elif loss == "taken from the bot":
        ada.patch(f"bots/{scribe}", connectors=[])
    else:
        ada.delete("connectors/tracker")
    if loss == "replaced":
        tracker.add_to(ada)
    tracker.heard.clear()

    assert "error" in told(model, turn.approve(call))
    assert tracker.heard == []


def test_only_an_admin_manages_connectors_or_gives_one_to_a_bot(ada, grace, scribe, tracker):
    own_bot = grace.post("bots", name="mine")["id"]
    tries = [
        ("POST", "connectors", {"name": "other", "url": tracker.url, "secret": tracker.secret}),
        ("PATCH", "connectors/tracker", {"policies": {"close_issue": "allow"}}),
        ("POST", "connectors/tracker/test", {}),
        ("DELETE", "connectors/tracker", None),
        ("PATCH", f"bots/{own_bot}", {"connectors": ["tracker"]}),
        ("PATCH", f"bots/{scribe}", {"connectors": []}),
    ]

    assert [grace.send(*one).status_code for one in tries] == [403] * len(tries)
    assert tracker.heard == []
    assert states(grace) == states(ada)


def test_no_key_calls_a_connectors_tool_directly(ada, tracker):
    params = {"name": SEARCH.tool, "arguments": SEARCH.arguments}
    over_mcp = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}

    assert ada.send("POST", f"tools/{SEARCH.tool}", SEARCH.arguments).is_client_error
    assert "Done as asked" not in ada.send("POST", "mcp", over_mcp).text
    assert SEARCH.tool not in {one["name"] for one in ada.list("tools")}
    assert tracker.heard == []


def test_bad_input_is_refused_in_words_before_the_server_is_tried(ada, server):
    wrong = [
        ({"name": "two__parts"}, "cannot name a connector"),
        ({"name": "x" * 25}, "up to 24"),
        ({"url": "tracker"}, "url"),
        ({"url": server.url.replace("http", "ftp")}, "url"),
        ({"secret": "abc"}, "bytes or more"),
        ({"secret": "a first line\nand a second"}, "secret"),
        ({"secret": None, "header": "X-Key"}, "header"),
        ({"header": "no spaces"}, "header"),
        ({"personal": True}, "not both"),
        ({"secret": None, "clientSecret": "a client's secret"}, "needs its clientId"),
        ({"timeoutSeconds": 0}, "from 1 to 300"),
        ({"timeoutSeconds": 301}, "from 1 to 300"),
        ({"policy": "allow"}, "policy"),
    ]
    for fields, words in wrong:
        sound = {"name": "tracker", "url": server.url, "secret": server.secret}
        status, text = ada.refusal("POST", "connectors", **sound | fields)
        assert (status, words in text) == (400, True), (fields, text)

    assert server.heard == ada.list("connectors") == []


def test_a_change_with_any_fault_changes_nothing(ada, scribe, tracker):
    before, allow = ada.get("connectors/tracker"), {"close_issue": "allow"}
    wrong = [
        ({"policies": allow | {"reopen": "allow"}}, "has no tool"),
        ({"policies": allow | {"search_issues": "always"}}, "allow, ask or deny"),
        ({"policies": allow, "secret": ""}, "secret"),
        ({"policies": allow, "clientSecret": "a client's secret"}, "no clientId"),
        ({"policies": allow, "timeoutSeconds": 0}, "from 1 to 300"),
        ({"policies": allow, "url": tracker.url}, "url"),
    ]
    for fields, words in wrong:
        status, text = ada.refusal("PATCH", "connectors/tracker", **fields)
        assert (status, words in text) == (400, True), (fields, text)

    assert "no connector" in ada.refusal("PATCH", f"bots/{scribe}", connectors=["trakcer"])[1]
    assert ada.refusal("PATCH", "connectors/trakcer", policies=allow)[0] == 404
    assert ada.refusal("POST", "connectors/tracker/connection", threadId=None)[0] == 400
    assert ada.get("connectors/tracker") == before


def test_a_name_that_is_taken_is_refused_in_words(ada, tracker):
    new = {"name": "TRACKER", "url": tracker.url, "secret": tracker.secret}

    status, text = ada.refusal("POST", "connectors", **new)

    assert (status, "already" in text) == (409, True), text
    assert states(ada)["search_issues"] == ("allow", None)


def test_a_server_that_does_not_answer_in_mcp_is_not_added(ada, server, receiver):
    def cause(**fields):
        sound = {"name": "tracker", "url": server.url, "secret": server.secret}
        status, text = ada.refusal("POST", "connectors", **sound | fields)
        assert status == 409, text
        return json.loads(text)["detail"]

    def greeted_with(reply):
        server.script(reply, method="initialize")
        return cause()

    with closing(Port()) as port:
        assert "could not be reached" in cause(url=f"http://{port.address}/mcp")
    assert "streamable HTTP endpoint" in cause(url=f"{server.url}/sse")
    assert "refused the credential" in cause(secret="not the shared one")
    assert "give a shared secret" in cause(secret=None)
    assert "HTTP 502" in greeted_with(Refusal(502, "Bad gateway"))
    assert "in MCP" in greeted_with(Raw(b"<html>Welcome</html>", "text/html"))
    assert "redirects" in greeted_with(Refusal(307, "", {"Location": receiver.url}))
    assert receiver.posts.empty()
    assert ada.list("connectors") == []


def test_a_listing_that_cannot_be_kept_is_refused_in_words(ada, server):
    def cause(*listed, **more):
        server.script(*[{"tools": listed} | more] * (50 if more else 1), method="tools/list")
        new = {"name": "tracker", "url": server.url, "secret": server.secret}
        return ada.refusal("POST", "connectors", **new)[1]

    deep = {}
    for _ in range(30):
        deep = {"type": "object", "properties": {"inner": deep}}

    assert "twice" in cause(*[tool("Again.", name="same")] * 2)
    assert "unusable name" in cause(tool("Nameless.", name=""))
    assert "unusable name" in cause(tool("Broken.", name="two\nlines"))
    assert "deep" in cause(tool("Deep.", name="deep", inputSchema=deep))
    assert "500 tools" in cause(*(tool("One.", name=f"t{n}") for n in range(501)))
    assert "2 MiB" in cause(tool("x" * 3 * 2**20, name="long"))
    assert "50 pages" in cause(nextCursor="0")
    assert ada.list("connectors") == []


def test_a_secret_goes_in_the_header_that_is_named_and_can_be_replaced(
    ada, thread, scribe, model, server
):
    server.header = "X-Api-Key"
    server.add_to(ada)
    set_policies(ada, search_issues="allow")
    ada.patch(f"bots/{scribe}", connectors=["tracker"])
    server.secret = "the next secret"
    assert "refused the credential" in result_of(SEARCH, thread, model)["error"]

    ada.patch("connectors/tracker", secret=server.secret)

    assert result_of(SEARCH, thread, model) == DONE
    assert not any("authorization" in heard.headers for heard in server.heard)


def test_each_change_is_in_the_audit_view(ada, tracker):
    ada.delete("connectors/tracker")

    facts = [item["fact"] for item in ada.list("audit", limit=1000) if item.get("fact")]

    ours = [fact for fact in reversed(facts) if fact["type"].startswith("signal.connector.")]
    kinds = [fact["type"].removeprefix("signal.connector.") for fact in ours]
    assert kinds == ["saved", "tools_changed", "saved", "removed"]
    assert ours[2]["policies"] == {"search_issues": "allow"}
    assert any(fact.get("connectors") == ["tracker"] for fact in facts)
