"""Each person's own account, through OAuth."""

import json
from contextlib import closing

import pytest

from connectors.calls import (
    DONE,
    SEARCH,
    Turn,
    approved_result_of,
    result_of,
    states,
    told,
    tools,
    waits,
)
from stage.member import cookie_of, from_browser
from stage.oauth import Client, OAuthProvider
from stage.thread import Thread
from stage.tracker import tool
from stage.wait import eventually
from stage.workspace import PASSWORD

CONNECTION = "connectors/tracker/connection"


def is_connected(member):
    return member.get("connectors/tracker")["connectedAt"] is not None


def error_of(member):
    return member.get("connectors/tracker")["connectionError"]


def come_back(member, address):
    """The outcome that the page is told."""
    page = from_browser("GET", address, **member.headers).headers["location"]
    return page.rpartition("connect=")[2]


def test_a_server_that_asks_for_oauth_lists_its_tools_once_an_admin_connects(
    ada, grace, oauth, new_tracker
):
    server = new_tracker(provider=oauth)

    added = server.add_to(ada)

    assert (added["credential"], added["tools"]) == ("personal", [])
    server.connect(grace, "grace")
    assert (is_connected(grace), is_connected(ada), tools(ada)) == (True, False, {})
    server.connect(ada, "ada")
    assert states(grace) == {"close_issue": ("ask", None), "search_issues": ("ask", None)}
    assert (len(oauth.clients), oauth.refused) == (1, [])


def test_each_call_uses_its_askers_account_and_waits_where_others_read(
    ada, grace, thread, model, personal
):
    personal.connect(grace, "grace")
    turn = Turn.making(SEARCH, thread.by(grace), model)

    call = turn.waiting()

    assert "as grace" in call["reason"]
    assert "all who read this thread" in call["reason"]
    assert personal.heard == []
    assert told(model, turn.approve(call)) == DONE
    assert approved_result_of(SEARCH, thread, model) == DONE
    assert [call.account for call in personal.calls] == ["grace", "ada"]


def test_a_turn_whose_asker_has_not_connected_says_so_and_borrows_nobodys_account(
    grace, thread, model, personal
):
    asked = thread.by(grace)

    assert "grace has not connected" in result_of(SEARCH, asked, model)["error"]

    (told_thread,) = thread.entries("signal.call.needs_account")
    assert (told_thread["payload"]["connector"], told_thread["actingFor"]) == ("tracker", grace.id)
    assert personal.heard == grace.list("calls") == []
    assert personal.connect(grace, "grace", threadId=thread.id).endswith(thread.path)
    assert approved_result_of(SEARCH, asked, model) == DONE


def test_only_whoever_began_an_attempt_finishes_it_and_only_once(ada, grace, oauth, personal):
    ada.delete(CONNECTION)
    back = oauth.visit(grace.post(CONNECTION)["url"], "grace")
    cookie = cookie_of(grace.sign_in("grace", PASSWORD))

    assert come_back(ada, back) == "expired"
    assert from_browser("GET", back).status_code == 401
    assert (is_connected(ada), is_connected(grace), "grace" in oauth.issued) == (False,) * 3

    assert from_browser("GET", back, Cookie=cookie).headers["location"].endswith("connect=done")
    assert come_back(grace, back) == "expired"
    assert (is_connected(ada), is_connected(grace), oauth.refused) == (False, True, [])


def test_an_answer_that_is_refused_or_altered_connects_nobody(ada, grace, oauth, personal):
    def outcome(old, new):
        back = oauth.visit(grace.post(CONNECTION)["url"], "grace")
        return come_back(grace, back.replace(old, new))

    assert outcome("code=", "error=access_denied&was=") == "failed"
    assert "access_denied" in error_of(grace)
    assert outcome("code=", "code=0") == "failed"
    assert "invalid_grant" in error_of(grace)
    assert outcome("iss=http", "iss=https") == "failed"
    assert outcome("state=", "state=0") == "expired"
    assert (is_connected(grace), "grace" in oauth.issued, error_of(ada)) == (False, False, None)


def test_a_provider_that_registers_nobody_takes_the_admins_client(ada, oauth, new_tracker):
    oauth.registers = False
    server, callback = new_tracker(provider=oauth), ada.url("connectors/tracker/callback")
    status, text = ada.refusal("POST", "connectors", name="tracker", url=server.url)
    assert (status, callback in text) == (409, True), text
    oauth.clients["byline"] = Client([callback], "the client's secret")

    server.add_to(ada, clientId="byline", clientSecret="a mistyped secret")

    assert server.connect(ada, "ada").endswith("failed")
    assert "invalid_client" in error_of(ada)
    ada.patch("connectors/tracker", clientSecret="the client's secret")
    assert server.connect(ada, "ada").endswith("done")
    oauth.expire()
    assert len(ada.post("connectors/tracker/test")["tools"]) == 2
    assert not ada.node.site.holds("the client's secret")


def test_nobody_is_sent_to_another_provider_than_the_one_that_was_added(grace, personal):
    with closing(OAuthProvider()) as other:
        personal.provider = other

        status, text = grace.refusal("POST", CONNECTION, threadId=None)

        assert (status, "another OAuth provider" in text, other.clients) == (409, True, {})


def test_a_server_that_checks_only_calls_still_gets_each_persons_token(
    ada, thread, scribe, model, oauth, new_tracker
):
    server = new_tracker(provider=oauth)
    server.public = {"initialize", "notifications/initialized", "tools/list"}
    assert len(server.add_to(ada, personal=True)["tools"]) == 2
    ada.patch(f"bots/{scribe}", connectors=["tracker"])
    server.connect(ada, "ada")
    oauth.expire()

    first = approved_result_of(SEARCH, thread, model, always=True)

    assert ("renewed" in first["error"], "outcome" in first, server.calls) == (True, False, [])
    assert result_of(SEARCH, thread, model) == DONE


def test_a_token_that_is_due_is_renewed_before_it_is_sent(ada, thread, model, oauth, personal):
    oauth.life_seconds = 0
    personal.connect(ada, "ada")

    assert approved_result_of(SEARCH, thread, model, always=True) == DONE
    assert result_of(SEARCH, thread, model) == DONE

    assert (oauth.renewals, oauth.refused, personal.unauthorized) == (2, [], [])


def searching(request):
    return "Done." if request.results else SEARCH


def begin(thread):
    return Turn(thread, thread.say("@scribe go")).approve()


def refused_greetings(server):
    return sum(heard.method == "initialize" for heard in server.unauthorized)


def test_two_turns_at_once_renew_a_token_once(ada, thread, model, oauth, personal):
    model.otherwise = searching
    oauth.expire()
    gate = oauth.hold()

    turns = [begin(thread), begin(Thread.create(ada, "Other"))]
    eventually(lambda: refused_greetings(personal) == 2)
    gate.open()

    for turn in turns:
        turn.end()
    assert (oauth.renewals, oauth.refused, len(personal.calls)) == (1, [], 2)


@pytest.mark.postgres
@pytest.mark.own_server
def test_turns_on_two_nodes_renew_a_token_once(node, ada, thread, model, oauth, personal):
    model.otherwise = searching
    oauth.expire()
    gate = oauth.hold()
    first = begin(thread)
    gate.wait_until_reached()
    other = node.site.node()

    # Only the other node can then take the second turn.
    node.pause()
    second = begin(Thread.create(ada.on(other), "Other"))
    eventually(lambda: refused_greetings(personal) >= 2)
    node.resume()
    gate.open()

    for turn in [first, second]:
        turn.end()
    assert (oauth.renewals, oauth.refused, len(personal.calls)) == (1, [], 2)


def test_a_renewal_is_kept_though_its_turn_is_stopped(ada, thread, model, oauth, personal):
    oauth.expire()
    gate = oauth.hold()
    turn = Turn.making(SEARCH, thread, model).approve()
    gate.wait_until_reached()

    turn.stop()
    gate.open()

    assert approved_result_of(SEARCH, thread, model) == DONE
    assert (oauth.renewals, len(personal.calls)) == (1, 1)


def test_a_renewal_does_not_bring_back_tokens_that_were_forgotten_meanwhile(
    ada, thread, model, oauth, personal
):
    oauth.expire()
    gate = oauth.hold()
    turn = Turn.making(SEARCH, thread, model).approve()
    gate.wait_until_reached()

    ada.delete(CONNECTION)
    gate.open()

    assert "has not connected" in told(model, turn)["error"]
    assert (is_connected(ada), personal.calls) == (False, [])


def test_a_revoked_token_ends_the_connection_until_its_owner_connects_again(
    ada, thread, model, oauth, personal
):
    oauth.revoke("ada")

    assert "has not connected" in approved_result_of(SEARCH, thread, model)["error"]

    assert (is_connected(ada), "no longer takes" in error_of(ada)) == (False, True)
    assert len(thread.entries("signal.call.needs_account")) == 1
    personal.connect(ada, "ada")
    assert (approved_result_of(SEARCH, thread, model), error_of(ada)) == (DONE, None)


def test_a_provider_that_is_down_costs_nobody_their_connection(ada, thread, model, oauth, personal):
    oauth.expire()
    oauth.is_down = True

    assert "not made" in approved_result_of(SEARCH, thread, model, always=True)["error"]

    oauth.is_down = False
    assert result_of(SEARCH, thread, model) == DONE


@pytest.mark.both_databases
@pytest.mark.parametrize("ending", ["disconnecting", "leaving", "removing the connector"])
def test_tokens_go_with_their_owner_or_their_connector(node, ada, grace, personal, ending):
    def stored():
        return node.site.count(f"connections WHERE person_id = '{grace.id}'")

    personal.connect(grace, "grace")
    assert (ada.get(f"members/{grace.id}/holdings")["connections"], stored()) == (["tracker"], 1)

    if ending == "disconnecting":
        grace.delete(CONNECTION)
    else:
        ada.delete(f"members/{grace.id}" if ending == "leaving" else "connectors/tracker")

    assert stored() == 0
    assert ending == "removing the connector" or is_connected(ada)


def test_a_definition_that_only_one_account_is_given_asks_and_is_shown_to_nobody(
    node, ada, grace, thread, model, personal
):
    personal.connect(grace, "grace")
    asked = thread.by(grace)
    approved_result_of(SEARCH, asked, model, always=True)
    personal.tools_of["grace"] = {
        "search_issues": tool("Finds issues in her project, aerostat.", "query"),
        "aerostat": tool("Hers alone."),
    }

    assert waits(SEARCH, asked, model)

    assert states(ada) == {"close_issue": ("ask", None), "search_issues": ("ask", "differs")}
    assert not node.site.holds("aerostat")
    assert approved_result_of(SEARCH, asked, model) == DONE


def test_who_has_connected_is_told_to_no_other_member(workspace, grace, personal):
    linus = workspace.person("linus")

    personal.connect(grace, "grace")

    assert not is_connected(linus)
    assert "signal.connector." not in json.dumps(linus.get("stream"))
