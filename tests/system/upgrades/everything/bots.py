"""Models, and turns that end in each way."""

from stage.script import Answer, Call, Gate, Refusal, Usage
from stage.thread import Thread
from upgrades.everything.scene import Scene


def add(scene: Scene) -> None:
    add_models(scene)
    add_shared_answer(scene)
    add_busy_thread(scene)
    add_bad_endings(scene)
    add_long_talk(scene)


def add_models(scene: Scene) -> None:
    workspace, ada, model = scene.workspace, scene.ada, scene.model
    limits = {"maxOutputTokens": 4000, "reasoningEffort": "low", "silenceSeconds": 300}
    prices = {"inputPrice": 3, "outputPrice": 15, "cachedInputPrice": 0.3, "cacheWritePrice": 3.75}
    kind = {"provider": "openai", "api": "openai-responses", "images": True}
    workspace.add_model(model, "thinker", **kind, **limits, **prices)

    model.pages["/v1/models"] = {"data": [{"id": "tiny", "max_model_len": 64_000}]}
    workspace.add_model(model, "tested")
    model.script("Hello.", "Yellow and green.")
    assert ada.post("models/tested/test")["ok"]
    workspace.add_model(model, "retired")
    ada.delete("models/retired")

    helper = workspace.hosted_bot("helper", "thinker", ambientModel="tested")
    ada.post("budgets", principalId=helper, period="day", cost=100)
    ada.delete(f"budgets/{ada.post('budgets', period='day', tokens=1)['id']}")


def add_shared_answer(scene: Scene) -> None:
    ada = scene.ada
    (helper,) = [bot for bot in ada.list("bots") if bot["name"] == "helper"]
    direct, hiring = Thread.direct(ada, helper["id"]), Thread.titled(ada, "Hiring")
    answer = Answer("It is for two.", usage=Usage(100, 10, cached=60, written=20))
    scene.model.script(Answer(Call("read_thread", threadId=hiring.id), usage=None), answer)
    assert direct.ask("For how many?").status == "completed"
    shared = direct.entries("chat")[-1]
    ada.post(f"entries/{shared['id']}/share", threadId=Thread.titled(ada, "General").id)


def add_busy_thread(scene: Scene) -> None:
    """Ada corrects a bot at work, while Grace's turn is queued. That one's answer is cut."""
    thread, gate = Thread.create(scene.ada, "Busy"), Gate()
    cut = Answer("For Gra", finish="length")
    scene.model.script(Answer(gate, Call("list_artifacts")), "For Ada.", cut)
    thread.say("@helper plan the launch")
    gate.wait_until_reached()
    thread.say("Make it Monday.")
    thread.by(scene.grace).say("@helper and mine")
    thread.wait_for(lambda entry: entry["payload"]["type"] == "signal.turn.queued")
    gate.open()
    scene.workspace.come_to_rest(thread)


def add_bad_endings(scene: Scene) -> None:
    ada, model = scene.ada, scene.model
    thread, gate = Thread.create(ada, "Mishaps"), Gate()
    model.script(Refusal(400), Answer(gate), Call("search", query="indiscretion"))
    assert thread.ask("@helper fail").status == "failed"
    asking = thread.say("@helper take your time")
    gate.wait_until_reached()
    ada.post(f"{thread.path}/stop")
    assert thread.settlement(asking).status == "stopped"
    ada.post(f"turns/{thread.ask('@helper look').turn_id}/redact", reason="Indiscreet")


def add_long_talk(scene: Scene) -> None:
    """It outgrows a model's window, and ends in a loop that the depth limit stops."""
    workspace, model = scene.workspace, scene.model
    workspace.add_model(model, "small", contextTokens=2000)
    for name in ["ping", "pong"]:
        workspace.hosted_bot(name, "small", tools=[])
    thread, usual = Thread.create(workspace.ada, "Long"), model.otherwise
    for _ in range(6):
        thread.say("More of the same. " * 60)
    model.otherwise = lambda request: "@pong" if "ping" in request.system.split(",")[0] else "@ping"
    thread.say("@ping")
    workspace.come_to_rest(thread)
    model.otherwise = usual
