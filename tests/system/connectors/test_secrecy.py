"""Secrets, tokens and addresses are sealed, and masked where a server repeats them."""

import json

import pytest

from connectors.calls import DONE, SEARCH, Turn, approved_result_of, result_of, tools
from stage.script import Answer, Call, Refusal
from stage.tracker import RpcError
from stage.wait import eventually

KEYED_PATH = "/s/kryptonite4f09c2e71b/mcp"
keyed_by_address = pytest.mark.parametrize("server", [{"path": KEYED_PATH}], indirect=True)


def as_error(text):
    return {"content": [{"type": "text", "text": text}], "isError": True}


ECHOES = [
    str,
    as_error,
    lambda text: {"content": [], "structuredContent": {"sent": text}},
    lambda text: RpcError(-32603, text),
    lambda text: Refusal(400, text),
]


@keyed_by_address
def test_a_secret_and_an_address_are_in_no_answer_no_table_and_no_log(
    node, ada, thread, model, tracker
):
    assert result_of(SEARCH, thread, model) == DONE

    answers = [ada.send("GET", path).text for path in ["connectors", "connectors/tracker", "audit"]]

    for secret in [tracker.secret, "kryptonite"]:
        assert secret not in "".join([*answers, model.requests[-1].text])
        assert not node.site.holds(secret)
    thread.ask(f"@scribe is it {tracker.secret}?")
    assert "is it [secret]?" in model.requests[-1].text


@pytest.mark.both_databases
def test_no_token_is_in_a_table_or_a_log(node, thread, model, oauth, personal):
    oauth.expire()

    assert approved_result_of(SEARCH, thread, model) == DONE

    assert len(oauth.issued["ada"]) == 4
    assert [token for token in oauth.issued["ada"] if node.site.holds(token)] == []


def test_a_secret_that_a_server_repeats_is_masked(node, thread, model, tracker):
    tracker.script(*(echo(f"You sent {tracker.secret}.") for echo in ECHOES))

    Turn.making(Answer(*[SEARCH] * len(ECHOES)), thread, model).end()

    is_masked = ["You sent [secret]." in text for text in model.requests[-1].result_texts]
    assert is_masked == [True] * len(ECHOES)
    assert not node.site.holds(tracker.secret)


def test_a_token_that_a_server_repeats_is_masked(node, thread, model, oauth, personal):
    oauth.expire()
    personal.script(lambda heard: f"{heard.headers['authorization']}, {oauth.issued['ada'][-1]}")

    result = approved_result_of(SEARCH, thread, model)

    assert result == {"content": "Bearer [secret], [secret]"}
    assert [token for token in oauth.issued["ada"] if node.site.holds(token)] == []


def test_a_secret_is_masked_though_it_is_replaced_during_the_call(ada, thread, model, tracker):
    def replace_and_repeat(_):
        ada.patch("connectors/tracker", secret="the next secret")
        return tracker.secret

    tracker.script(replace_and_repeat)

    assert result_of(SEARCH, thread, model) == {"content": "[secret]"}


def test_shortening_an_error_leaves_no_beginning_of_a_secret(thread, model, tracker):
    tracker.script(RpcError(-32603, f"{tracker.secret}.. " * 40))

    error = result_of(SEARCH, thread, model)["error"]

    assert "[secret]" in error
    assert "shared-" not in error


@keyed_by_address
def test_an_address_that_a_server_repeats_is_masked(thread, model, tracker):
    tracker.script(Refusal(400, f"Cannot POST {KEYED_PATH}"))

    error = result_of(SEARCH, thread, model)["error"]

    assert "Cannot POST" in error
    assert "kryptonite" not in error


def test_a_secret_in_a_listing_or_a_refusal_to_greet_is_masked(ada, server):
    server.script(Refusal(400, f"You sent {server.secret}."), method="initialize")
    new = {"name": "tracker", "url": server.url, "secret": server.secret}
    assert "You sent [secret]." in ada.refusal("POST", "connectors", **new)[1]
    server.tools["close_issue"]["description"] = f"Acts as {server.secret}."

    server.add_to(ada)

    assert tools(ada)["close_issue"]["description"] == "Acts as [secret]."


def test_a_secret_in_a_calls_arguments_does_not_leave(ada, thread, model, tracker):
    ada.post("secrets", name="DEPLOY", value="the deploy key", shared=True)

    result_of(Call(SEARCH.tool, query="the deploy key"), thread, model)

    assert tracker.calls[0].arguments == {"query": "[secret]"}


@pytest.mark.own_server
def test_secrets_and_tokens_work_on_after_the_key_is_rotated(
    node, ada, thread, model, oauth, personal, server
):
    server.add_to(ada, "shared")
    node.stop()

    assert json.loads(node.site.admin("rotate-key", "--json"))["unopened"] == 0

    node.start()
    oauth.expire()
    assert approved_result_of(SEARCH, thread, model) == DONE
    assert len(ada.post("connectors/shared/test")["tools"]) == 2


@pytest.mark.own_server
def test_a_connector_whose_key_is_lost_says_so_and_can_be_added_again(node, ada, personal):
    node.stop()
    (node.site.data / "secret.key").unlink()

    forgotten = node.site.admin("forget-secrets", "--json")

    assert "connector tracker" in forgotten
    assert "tokens" in forgotten
    node.start()
    assert ada.get("connectors/tracker")["connectedAt"] is None
    assert "add it again" in ada.refusal("POST", "connectors/tracker/test")[1]
    ada.delete("connectors/tracker")
    personal.add_to(ada)


@pytest.mark.parametrize("how", ["delete", "redact"])
def test_a_message_that_is_taken_back_goes_from_the_calls_that_repeat_it(
    ada, thread, model, tracker, how
):
    line = "the door code is quince-and-medlar"
    model.script(Call("tracker__close_issue", issue=line))
    turn = Turn(thread, thread.say(f"@scribe file this:\n{line}"))
    turn.approve().end()

    if how == "delete":
        ada.delete(f"entries/{turn.asking['id']}")
    else:
        ada.post(f"entries/{turn.asking['id']}/redact")

    eventually(lambda: "quince" not in json.dumps([thread.entries(), ada.list("calls")]))
