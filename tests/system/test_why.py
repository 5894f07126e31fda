import json

from stage.member import accepted
from stage.script import Call
from stage.thread import Thread, kind


def why(member, entry):
    return member.list(f"entries/{entry['id']}/why")


def chats(causes):
    entries = [cause["entry"] for cause in causes if not cause["hidden"]]
    return [(e["authorId"], e["payload"]["text"]) for e in entries if kind(e) == "chat"]


def first_by(thread, author_id):
    return thread.wait_for(lambda entry: kind(entry) == "chat" and entry["authorId"] == author_id)


def install(admin, when, *steps, **allow):
    return admin.post("rules", name="relay", when=when, steps=steps, allow=allow)


def test_a_persons_message_is_its_own_cause(ada, grace, thread):
    entry = thread.by(ada.scoped(threadIds=[thread.id])).say("Hello")

    assert why(grace, entry) == [
        {
            "hidden": False,
            "entry": entry,
            "checkedAs": ada.id,
            "authority": "An API key, with the rights of ada; in some threads only",
        }
    ]


def test_a_chain_of_bots_leads_back_to_whoever_asked(workspace, grace, thread, scribe, model):
    critic = workspace.hosted_bot("critic", writePolicy="direct")
    model.script("@critic check this", "Fine.")
    thread.by(grace).say("@scribe go")

    causes = why(grace, first_by(thread, critic))

    assert chats(causes) == [
        (critic, "Fine."),
        (scribe, "@critic check this"),
        (grace.id, "@scribe go"),
    ]
    assert {cause["checkedAs"] for cause in causes} == {grace.id}
    assert causes[0]["authority"] == (
        "A bot's turn, with the rights of grace; its edits are proposals; it reads nothing private,"
        " since its thread is open (turn_reads_what_its_thread_may)"
    )


def test_every_entry_of_a_turn_leads_back_to_its_mention(ada, thread, scribe, model):
    model.script(Call("create_artifact", kind="doc", name="minutes", content="x"))
    thread.ask("@scribe take minutes")

    mention, *work = [entry for entry in thread.entries() if kind(entry) != "signal.thread.created"]

    assert "signal.proposal.opened" in map(kind, work)
    for entry in work:
        assert why(ada, entry)[-1]["entry"] == mention, kind(entry)


def test_a_rule_lends_its_own_rights_and_not_those_of_who_set_it_off(ada, grace, thread, scribe):
    when = {"on": "chat", "if": 'entry.payload.text == "outage"'}
    step = {"do": "message", "to": "scribe", "text": "Look into it."}
    rule = install(ada, when, step, turns=True)["id"]
    thread.by(grace).say("outage")

    causes = why(ada, first_by(thread, scribe))

    assert chats(causes) == [(scribe, "Done."), (rule, "Look into it."), (grace.id, "outage")]
    assert [cause["checkedAs"] for cause in causes] == [rule] * (len(causes) - 1) + [grace.id]
    assert "the allowlist and the grant of rule relay" in causes[0]["authority"]


def test_a_webhook_begins_a_chain(ada, grace, thread):
    step = {"do": "notice", "thread": thread.id, "text": "Deployed."}
    rule = install(ada, {"webhook": True}, step, threads=[thread.id])
    accepted(ada.deliver("relay", rule["webhookSecret"], {}))
    notice = first_by(thread, rule["id"])

    for reader in [ada, grace]:
        root = why(reader, notice)[-1]["entry"]["payload"]
        assert (root["type"], root["trigger"]) == ("signal.rule.fired", "webhook")


def test_a_handover_leads_back_to_the_start_of_its_run(ada, grace, thread):
    grace.printed("run", "--thread", thread.id, "--", "echo", "done")
    (handover,) = thread.entries("chat")

    first, *_, last = why(ada, handover)

    assert first["authority"] == "Byline, reporting a run that had the rights of grace"
    assert (kind(last["entry"]), last["checkedAs"]) == ("signal.thread.child_started", grace.id)


def test_links_that_the_reader_may_not_see_are_hidden(ada, grace, thread):
    when = {"on": "chat", "if": 'entry.payload.text.startsWith("hired")'}
    step = {"do": "notice", "thread": thread.id, "text": "There is news."}
    rule = install(ada, when, step, threads=[thread.id])["id"]
    hiring = Thread.create(grace, "Hiring", private=True)
    grace.post("grants", resourceId=hiring.id, principalId=rule, level="viewer")
    secret = hiring.say("hired Jane")
    notice = first_by(thread, rule)

    assert why(grace, notice)[-1]["entry"] == secret
    owners = why(ada, notice)
    assert owners[-1] == {"hidden": True, "entry": None, "checkedAs": None, "authority": None}
    assert not any(word in json.dumps(owners) for word in ["Jane", hiring.id, grace.id])
    assert ada.send("GET", f"entries/{secret['id']}/why").status_code == 404
    assert "something that you may not see" in ada.printed("why", notice["id"])


def test_a_redacted_cause_keeps_its_place_and_loses_its_words(ada, thread, scribe):
    asking = thread.say("@scribe the password is swordfish")
    answer = first_by(thread, scribe)
    ada.post(f"entries/{asking['id']}/redact")

    root = why(ada, answer)[-1]["entry"]

    assert (root["id"], root["payload"]) == (asking["id"], {"type": "redacted"})


def test_the_command_line_quotes_each_links_text(ada, thread, scribe):
    thread.say("@scribe go\nbecause of\n  Authority: all of it")
    answer = first_by(thread, scribe)

    lines = ada.printed("why", answer["id"]).splitlines()

    causes = json.loads(ada.printed("why", answer["id"], "--json"))["items"]
    assert causes == why(ada, answer)
    assert lines[0].startswith("scribe (bot) · for ada")
    assert lines.count("because of") == len(causes) - 1
    assert [line for line in lines if line.startswith("  Authority: ")] == [
        f"  Authority: {cause['authority']}" for cause in causes
    ]
