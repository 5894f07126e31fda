"""Uses what `upgrades.everything` left in a release's data, in the ways that no read shows."""

from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from typing import Any

from connectors.calls import DONE, Turn
from rules.installed import Rule, Run, approve
from stage.member import Member, accepted
from stage.model import ScriptedModel
from stage.oauth import Consent, Form, OAuthError, OAuthProvider
from stage.receiver import Receiver
from stage.request import Json
from stage.thread import Thread
from stage.tracker import Tracker
from stage.wait import eventually
from upgrades.everything.connectors import CLOSE, LOOK_UP, SECRET_HEADER, THOUGHT
from upgrades.everything.rules import LAST_WORDS, PAGER_SECRET
from upgrades.switchboard import Switchboard


class Successor(OAuthProvider):
    """Goes by the old provider's address, and takes the last refresh token that it gave Ada."""

    def __init__(self, host: str, refresh_token: str) -> None:
        super().__init__()
        self.url, self.refresh_token = f"http://{host}", refresh_token

    def token(self, asked: Form) -> Json:
        if asked.get("refresh_token") != self.refresh_token:
            raise OAuthError("invalid_grant", "It is unknown")
        return self._issue(Consent("ada", asked["client_id"], asked["resource"]))


@dataclass(frozen=True)
class Revival:
    """The scene's people, with new servers that take the old ones' credentials."""

    ada: Member
    grace: Member
    linus: Member
    credentials: dict[str, str]
    model: ScriptedModel
    receiver: Receiver
    pager: Receiver
    push: Receiver
    desk: Tracker
    wiki: Tracker
    oauth: Successor


def check(ada: Member, kept: dict[str, Any], switchboard: Switchboard) -> None:
    """Ends by stopping the server, before the stand-ins to which it may still be forwarding."""
    people = {
        name: replace(ada, id=person["id"], token=person["key"])
        for name, person in kept["people"].items()
    }
    hosts, credentials = kept["hosts"], kept["credentials"]
    oauth = Successor(hosts["oauth"], credentials["refresh"])
    desk, wiki = Tracker(), Tracker(oauth)
    desk.secret, desk.header = credentials["desk"], SECRET_HEADER
    wiki.host, wiki.url = hosts["wiki"], f"http://{hosts['wiki']}{wiki.path}"
    now = Revival(
        ada,
        **people,
        credentials=credentials,
        model=ScriptedModel(),
        receiver=Receiver(),
        pager=Receiver(),
        push=Receiver(),
        desk=desk,
        wiki=wiki,
        oauth=oauth,
    )
    with ExitStack() as stack:
        for name, host in hosts.items():
            switchboard.lines[host] = stack.enter_context(closing(getattr(now, name)))
        stack.callback(ada.node.stop)

        check_push(now)
        check_conversation(now)
        check_access(now)
        check_documents(now)
        check_waiting_call(now)
        check_account(now)
        check_half_approved_run(now)
        check_failed_run(now)
        check_reaction_rule(now)


def message(thread: Thread, words: str) -> dict[str, Any]:
    (found,) = [chat for chat in thread.entries("chat") if words in chat["payload"]["text"]]
    return found


def check_push(now: Revival) -> None:
    Thread.create(now.ada, "Upgraded").say("@reviewers We have upgraded.")
    post = now.push.take()
    assert post.path == "/device"
    assert post.headers["authorization"].endswith(f"k={now.credentials['push']}")


def check_conversation(now: Revival) -> None:
    ada, grace = now.ada, now.grace
    assert Thread.direct(grace, ada.id).said() == ["Have you a minute?", "I have."]
    general = Thread.titled(ada, "General")
    lunch = message(general, "Lunch")
    assert general.beside(lunch).said() == ["I will be late."]
    assert eventually(lambda: ada.list("search", q="hangar"))
    assert eventually(lambda: ada.list("search", q="airship before:2020-01-01"))
    assert ada.list("search", q="aerodrome") == ada.list("search", q="regrettable") == []
    ada.edit(lunch, "Lunch is off.")
    assert len(ada.list(f"entries/{lunch['id']}/versions")) == 3
    archived = Thread.titled(ada, "From Slack")
    assert "archived" in ada.refusal("POST", f"{archived.path}/entries", type="chat", text="Hi")[1]


def check_access(now: Revival) -> None:
    """Linus reads by his group. Ada manages it, and is not in it."""
    budget = Thread.titled(now.linus, "Budget")
    assert budget.said() == ["The dirigible costs too much."]
    assert now.ada.refusal("GET", budget.path)[0] == 404
    assert not now.ada.sign_in("alan", "another long password").is_success


def check_documents(now: Revival) -> None:
    ada = now.ada
    (held,) = [proposal for proposal in ada.list("proposals") if proposal.get("held")]
    path, ports = f"proposals/{held['id']}", f"artifacts/{held['artifactId']}"
    assert now.linus.refusal("GET", path)[0] == 404
    ada.post(f"{path}/release")
    assert now.linus.get(path)["rationale"] is None

    ada.post(f"turns/{Thread.titled(ada, 'Shipping').settlements()[-1].turn_id}/undo")
    assert ada.get(ports)["content"] == "Hamburg\n"


def check_waiting_call(now: Revival) -> None:
    thread = Thread.titled(now.ada, "Waiting")
    Turn(thread, message(thread, "@agent")).approve().end()
    assert [call.arguments for call in now.desk.calls] == [CLOSE.arguments]
    (request,) = now.model.requests
    assert request.results == [DONE]
    assert request.headers["authorization"] == f"Bearer {now.credentials['model']}"
    assert THOUGHT in str(request.body)


def check_account(now: Revival) -> None:
    """Ada's access token has expired, and her refresh token gets another."""
    now.model.script(LOOK_UP)
    (bot,) = [bot for bot in now.ada.list("bots") if bot["name"] == "agent"]
    thread = Thread.direct(now.ada, bot["id"])

    Turn(thread, thread.say("Look it up.")).approve().end()

    results = now.model.requests[-1].results
    assert results == [DONE], results
    assert [call.account for call in now.wiki.calls] == ["ada"]


def check_half_approved_run(now: Revival) -> None:
    (approval,) = now.ada.list("approvals", status="pending")
    assert approve(now.grace, approval, revision=1).json()["code"] == "already_approved"
    assert approve(now.linus, approval).json()["code"] == "amended"
    accepted(approve(now.linus, approval, revision=1))

    assert Run(now.ada, approval["runId"]).statuses() == ["completed"] * 4
    assert now.desk.calls[-1].arguments == {"query": "1.2"}
    post = now.pager.take()
    assert (post.method, post.path) == ("PUT", "/api/deploys/1.2")
    assert post.text.strip() == "1.2 goes out at noon. Monday: Linus."
    assert post.headers["authorization"] == f"Bearer {PAGER_SECRET}"


def check_failed_run(now: Revival) -> None:
    """It still has its whole delivery, and posts where it was bound, not where the title is."""
    ada = now.ada
    intake = Rule.named(ada, "intake")
    ada.document("Now it is here.", "Checklist")
    intake.firing().steer("retry").outputs()
    assert Thread.titled(ada, "Rollouts").said_by(intake.id) == [LAST_WORDS]
    assert Thread.titled(ada, "Deploys").said() == []


def check_reaction_rule(now: Revival) -> None:
    cheer, thread = Rule.named(now.ada, "cheer"), Thread.titled(now.ada, "Rollouts")
    now.grace.react(message(thread, LAST_WORDS), "🚀")
    cheer.firing(2).outputs()
    assert thread.said_by(cheer.id)[-1] == f"Lift-off: {LAST_WORDS}"
