"""Profiles, groups, access and devices."""

import base64
import os

from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from operating.sample import FAR_OFF, GUARDRAIL
from stage.member import HTTP, accepted, cookie_of, from_browser
from stage.picture import png
from stage.script import Refusal
from stage.thread import Thread
from stage.wait import eventually
from stage.workspace import PASSWORD
from upgrades.everything.scene import Scene


def add(scene: Scene) -> None:
    scene.ada.post("forwarding/hosts", hosts=[scene.receiver.host, scene.push.host])
    scene.ada.patch("forwarding", privateWords=True)
    add_members(scene)
    add_groups(scene)
    add_access(scene)
    add_device(scene)


def add_members(scene: Scene) -> None:
    ada, grace = scene.ada, scene.grace
    grace.patch(f"members/{grace.id}/profile", displayName="Grace H")
    picture = grace.url(f"members/{grace.id}/picture")
    accepted(HTTP.post(picture, headers=grace.headers, content=png("grace")))
    ada.post("invites", uses=25, expiresAt=FAR_OFF)

    alan = scene.workspace.person("alan", "viewer")
    ada.patch(f"members/{alan.id}", role="member")
    ada.post(f"bots/{alan.outside_bot('heirloom').id}/transfer", keeperId=grace.id)
    browser = {"Cookie": cookie_of(ada.sign_in("alan", PASSWORD)), "Origin": ada.node.url}
    change = {"current": PASSWORD, "password": "another long password"}
    accepted(from_browser("POST", ada.url("me/password"), change, **browser))
    accepted(from_browser("DELETE", ada.url("session"), **browser))
    assert ada.sign_in("alan", PASSWORD).status_code == 401
    for verb in ["suspend", "reactivate", "suspend"]:
        ada.post(f"members/{alan.id}/{verb}")


def add_refused_forward(scene: Scene) -> None:
    """This comes last, since the next forward that arrives clears the error."""
    linus = scene.linus
    scene.receiver.script(Refusal(404))
    linus.post("forwarding", kind="ntfy", url=f"{scene.receiver.url}/linus")
    eventually(lambda: linus.get("forwarding")["lastError"])


def add_groups(scene: Scene) -> None:
    ada, grace = scene.ada, scene.grace
    ada.group("reviewers", grace, scene.linus)
    ada.delete(f"groups/{ada.group('disbanded')}")
    finance, budget = grace.group("finance", scene.linus), Thread.private(grace, title="Budget")
    budget.say("The dirigible costs too much.")
    grace.post("grants", resourceId=budget.id, principalId=finance, level="viewer")
    ada.post(f"groups/{finance}/takeover")


def add_access(scene: Scene) -> None:
    ada, linus = scene.ada, scene.linus
    plans = Thread.private(scene.grace, title="Plans")
    ada.post("access/takeover", resourceId=plans.id)
    ada.delete(f"grants/{ada.grant(plans.id, linus)}")
    ada.post("grants", resourceId=plans.id, principalId=linus.id, level="viewer", expiresAt=FAR_OFF)
    assert linus.refusal("POST", f"{plans.path}/entries", type="chat", text="Mine.")[0] == 403
    ada.delete(f"guardrails/{ada.post('guardrails', name='lifted', policy=GUARDRAIL)['id']}")
    ada.delete(f"secrets/{ada.post('secrets', name='GONE', value='a-value-that-went')['id']}")


def add_device(scene: Scene) -> None:
    grace = scene.grace
    key = ec.generate_private_key(ec.SECP256R1()).public_key()
    point = key.public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)
    keys = {"p256dh": encoded(point), "auth": encoded(os.urandom(16))}
    grace.post("push/key")
    grace.post("push/devices", endpoint=f"{scene.push.url}/device", **keys)


def encoded(raw: bytes) -> str:
    return base64.urlsafe_b64encode(raw).decode().rstrip("=")
