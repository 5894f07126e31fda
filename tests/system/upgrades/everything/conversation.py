"""Channels, direct and side threads, and what becomes of messages."""

from stage.member import accepted
from stage.thread import Thread
from upgrades.everything.scene import Scene


def add(scene: Scene) -> None:
    add_channel(scene)
    add_archive(scene)
    direct = Thread.direct(scene.ada, scene.grace.id)
    direct.say("Have you a minute?")
    direct.by(scene.grace).say("I have.")


def add_channel(scene: Scene) -> None:
    ada, grace = scene.ada, scene.grace
    general = Thread.create(ada, "General", description="For everyone.")
    ada.patch(general.path, isDefault=True, suggest=True)
    general.mark(joined=True, notify="all")
    lunch = general.say("Lunch is at the aerodrome.")
    ada.edit(lunch, "Lunch is at the hangar.")
    for member, emoji in [(ada, "🎉"), (grace, "🎉"), (ada, "👀")]:
        member.react(lunch, emoji)
    accepted(ada.send("DELETE", f"entries/{lunch['id']}/reactions", emoji="👀"))
    general.by(grace).beside(lunch).say("I will be late.")
    general.beside(general.say("@reviewers Who brings what?"), title="Dishes").say("Soup.")
    regret = general.by(grace).say("Something regrettable.")
    grace.edit(regret, "Something less so.")
    grace.delete(f"entries/{regret['id']}")


def add_archive(scene: Scene) -> None:
    ada = scene.ada
    old = Thread.create(ada, "From Slack", imported=True)
    jane = {"name": "Jane", "source": "slack", "ts": "2019-05-01T09:00:00Z"}
    old.say("The airship has landed.", attribution=jane)
    for verb in ["resolve", "reopen"]:
        ada.post(f"{old.path}/{verb}")
    ada.patch(old.path, archived=True)
