"""Revisions that are restored, taken back and redacted, and proposals that are held."""

from stage.script import Call
from stage.thread import Thread
from upgrades.everything.scene import Scene


def add(scene: Scene) -> None:
    add_history(scene)
    add_bots_changes(scene)


def add_history(scene: Scene) -> None:
    ada = scene.ada
    rota = ada.document("Monday: Ada.\n", "Rota")
    path = f"artifacts/{rota}"
    ada.post(f"{path}/edits", baseVersion=1, content="Monday: Ada, on 555-0100.\n")
    ada.post(f"{path}/restore", version=1, baseVersion=2)
    ada.post(f"{path}/redact", text="555-0100", reason="A private number")
    change = {"artifactId": rota, "baseVersion": 3, "content": "Monday: Grace.\n"}
    proposal = scene.grace.post("proposals", **change)
    ada.post(f"proposals/{proposal['id']}/accept", content="Monday: Linus.\n")
    ada.patch(path, reviewerIds=[ada.id])
    ada.delete(f"feedback/{ada.post('feedback', resourceId=rota, version=1, rating='down')['id']}")
    ada.post("kinds", name="unused", schema={"type": "object"})
    ada.delete("kinds/unused")


def add_bots_changes(scene: Scene) -> None:
    """One is undone, one released, one still held, and one stands."""
    ada = scene.ada
    ports = ada.document("Hamburg\n", "Ports")
    scene.workspace.hosted_bot("editor", writePolicy="direct", artifactIds=[ports], maxSteps=8)

    def change(thread: Thread, content: str) -> str:
        version = ada.get(f"artifacts/{ports}")["version"]
        edit = {"artifactId": ports, "baseVersion": version, "content": content}
        scene.model.script(Call("edit_artifact", rationale="As asked.", **edit))
        settlement = thread.ask("@editor change the port")
        assert settlement.status == "completed", settlement.reason
        return settlement.turn_id

    shipping, board = Thread.create(ada, "Shipping"), Thread.private(ada, scene.grace)
    ada.post(f"turns/{change(shipping, 'Antwerp')}/undo")
    change(shipping, "Bergen\n")
    change(board, "Rotterdam\n")
    ada.post(f"proposals/{scene.model.requests[-1].results[0]['proposalId']}/release")
    change(board, "Gdansk\n")
