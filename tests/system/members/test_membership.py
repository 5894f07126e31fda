"""Invites for many, profiles, and suspending a member."""

import pytest

from stage.member import HTTP, from_browser
from stage.picture import png
from stage.script import Answer, Gate
from stage.thread import Thread
from stage.workspace import PASSWORD


def test_an_invite_for_many_lets_in_that_many(ada):
    code = ada.post("invites", uses=2)["code"]

    def join(name):
        body = {"code": code, "name": name, "password": PASSWORD}
        return from_browser("POST", ada.url("join"), body).status_code

    assert (join("one"), join("one"), ada.list("invites")[0]["usesLeft"]) == (201, 409, 1)
    assert (join("two"), join("three"), ada.list("invites")) == (201, 401, [])
    for wrong in [{"uses": 0}, {"uses": 1001}, {"uses": 2, "role": "admin"}]:
        assert ada.refusal("POST", "invites", **wrong)[0] == 400


def test_a_display_name_and_a_picture_stand_beside_the_handle(ada, grace, tmp_path):
    (tmp_path / "me.png").write_bytes(png("grace"))
    path = f"members/{grace.id}"

    grace.printed("profile", "--display-name", "Grace H", "--picture", str(tmp_path / "me.png"))

    member, picture = ada.get(path), ada.send("GET", f"{path}/picture")
    assert (member["name"], member["displayName"]) == ("grace", "Grace H")
    assert (picture.content, picture.headers["content-type"]) == (png("grace"), "image/png")
    assert grace.refusal("PATCH", f"{path}/profile", displayName="Ada @ada")[0] == 400
    for content, status in [(b"<svg onload='x'/>", 400), (png("a") + bytes(256 * 1024), 413)]:
        sent = HTTP.post(grace.url(f"{path}/picture"), headers=grace.headers, content=content)
        assert sent.status_code == status
    grace.printed("profile", "--no-picture", "--display-name", "")
    assert not {"picture", "displayName"} & ada.get(path).keys()


@pytest.mark.both_databases
def test_a_suspended_member_can_do_nothing_and_comes_back_with_all(node, ada, grace, scribe, model):
    board, gate = Thread.private(ada, grace), Gate()
    bot = grace.post("bots", name="hers")["id"]
    bot = grace.with_token(grace.post(f"bots/{bot}/keys", name="k")["key"])
    model.script(Answer(gate, "Too late."))
    asking = board.by(grace).say("@scribe hello")
    gate.wait_until_reached()

    ada.printed("member", "suspend", "grace")
    gate.open()

    for answer in [grace.send("GET", "me"), bot.send("GET", "me"), ada.sign_in("grace", PASSWORD)]:
        assert (answer.status_code, "suspended" in answer.text) == (401, True)
    assert board.settlement(asking).status == "stopped"
    node.site.admin("verify")
    ada.printed("member", "reactivate", "grace")
    board.by(grace).say("Back.")
    assert bot.get("me")["role"] == "member"


def test_an_owner_is_always_left_who_can_sign_in(workspace, ada):
    other = workspace.person("olga", "owner")
    assert ada.refusal("POST", f"members/{ada.id}/suspend")[0] == 400

    ada.post(f"members/{other.id}/suspend")

    assert "last owner" in ada.refusal("PATCH", f"members/{ada.id}", role="admin")[1]
