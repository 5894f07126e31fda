"""Rules with bound names, and runs that are rejected, failed, mended or half approved."""

from rules.installed import BY_HAND, Rule, approve, definition, notice, reject, step
from stage.member import accepted
from stage.script import Answer, Call, Refusal
from stage.thread import Thread
from upgrades.everything.scene import Scene

PAGER_SECRET = "the-secret-of-a-destination"
LAST_WORDS = "The end of a large delivery."

DEPLOY = """
name = "deploy"
when = { manual = true, inputs = ["version"] }
allow = { threads = ["Deploys"], destinations = ["pager"], connectors = ["desk"] }

[[steps]]
id = "rota"
do = "read"
artifact = "Rota"

[[steps]]
id = "sign_off"
do = "approval"
thread = "Deploys"
text = "Deploy {{ inputs.version }}?"
approvers = ["reviewers"]
quorum = 2
not_requester = true
amend.announcement = "{{ inputs.version }} goes out."

[[steps]]
do = "tool"
tool = "desk__search_issues"
arguments = { query = "{{ inputs.version }}" }

[[steps]]
do = "http"
destination = "pager"
method = "PUT"
path = "deploys/{{ inputs.version }}"
body = "{{ steps.sign_off.texts.announcement }} {{ steps.rota.content }}"
on_error = "continue"
"""
INTAKE = """
name = "intake"
when = { webhook = true }
allow = { threads = ["Deploys"] }
steps = [
  { do = "read", artifact = "Checklist" },
  { do = "notice", thread = "Deploys", text = "{{ webhook.body.log[-1] }}" },
]
"""
CHEER = """
name = "cheer"
when = { on = "signal.reaction.added", if = "entry.payload.emoji == '🚀'" }
steps = [{ do = "notice", text = "Lift-off: {{ message.text }}", reply_to = "{{ message.id }}" }]
"""


def add(scene: Scene) -> None:
    ada = scene.ada
    deploys = Thread.create(ada, "Deploys")
    ada.post("destinations", name="pager", url=f"{scene.pager.url}/api", secret=PAGER_SECRET)
    ada.post("destinations", name="retired", url=scene.pager.url)
    ada.delete("destinations/retired")
    add_deploys(scene)
    add_large_failure(scene)
    add_mended_run(scene)
    add_narrowed_rule(scene)
    add_task(scene)

    cheer = Rule.install(ada, source=CHEER)
    ada.react(deploys.say("It is out."), "🚀")
    cheer.firing().outputs()
    # The rules keep their thread, though another now has the title that they give.
    ada.patch(deploys.path, title="Rollouts")
    Thread.create(scene.linus, "Deploys")


def add_deploys(scene: Scene) -> None:
    deploy = Rule.install(scene.ada, source=DEPLOY)
    scene.pager.script(Refusal(404))
    run = deploy.run(version="1.0")
    for member in [scene.grace, scene.linus]:
        accepted(approve(member, run.approval(), comment="Fine."))
    assert run.statuses()[-2:] == ["completed", "failed"], run.show()

    run = deploy.run(version="1.1")
    accepted(reject(scene.grace, run.approval(), comment="Not on a Friday."))
    assert run.statuses()[-1] == "rejected"


def add_large_failure(scene: Scene) -> None:
    """It lacks a document, and keeps its delivery for a retry."""
    intake = Rule.install(scene.ada, source=INTAKE)
    accepted(intake.deliver({"log": ["x" * 300_000, LAST_WORDS]}))
    intake.firing().failure()


def add_mended_run(scene: Scene) -> None:
    """Its thread is made after it has failed, and bound at the retry. It is then redacted."""
    ada = scene.ada
    late = definition(BY_HAND, notice(thread="Later"), name="late", threads=["Later"])
    run = Rule.install(ada, **late).run()
    run.failure()
    Thread.create(ada, "Later")
    run.steer("retry").outputs()
    ada.post(f"{run.path}/redact", reason="Indiscreet")


def add_narrowed_rule(scene: Scene) -> None:
    """A right stays withheld from its second version, which also suspends a private grant."""
    ada = scene.ada
    first = definition(BY_HAND, step("create_thread", title="New"), name="narrowed")
    rule = Rule.install(ada, **first | {"allow": {"create_threads": True}})
    ada.patch(f"{rule.path}/grant", actions=["open", "post_message"])
    board = Thread.titled(ada, "Board")
    ada.post(f"{rule.path}/access", resourceId=board.id, level="viewer", version=1)
    Rule.install(ada, **definition(BY_HAND, notice(), name="narrowed"))


def add_task(scene: Scene) -> None:
    """Its bot reads by the rule's private grant, and is refused what the rule may not do."""
    ada = scene.ada
    task = step("task", to="helper", text="Sum it up.")
    rule = Rule.install(ada, **definition(BY_HAND, task, name="summary", turns=True))
    thread = Thread.private(ada, title="Summaries")
    ada.post(f"{rule.path}/access", resourceId=thread.id, level="editor", version=1)
    hiring = Thread.titled(ada, "Hiring")
    scene.model.script(Answer(*(Call("read_thread", threadId=one.id) for one in [thread, hiring])))
    rule.run(thread).outputs()


def add_half_approved_run(scene: Scene) -> None:
    """Grace has amended it, and Linus has yet to approve."""
    run = Rule.named(scene.ada, "deploy").run(version="1.2")
    texts = {"announcement": "1.2 goes out at noon."}
    accepted(approve(scene.grace, run.approval(), texts=texts, comment="With a time."))
