"""A name in a rule means the thing that it meant at install, whatever is made or renamed later."""

import json

import pytest

from rules.installed import BY_HAND, WITH_VALUE, Rule, approve, definition, notice, on_chat, step
from stage.thread import Thread

POST = notice(thread="Ops")
POSTER = definition(BY_HAND, POST, threads=["Ops"])
NEW_VERSION = POSTER | {"description": "Posts."}


@pytest.fixture
def ops(ada):
    return Thread.create(ada, "Ops")


def rename(thread, title):
    thread.member.patch(thread.path, title=title)


def posted_in(rule, **inputs):
    """Runs the rule, and gives the thread of its last step's entry."""
    entry_id = rule.run(**inputs).outputs()[-1]["entryId"]
    return rule.member.get(f"entries/{entry_id}")["threadId"]


@pytest.mark.both_databases
def test_a_member_neither_breaks_a_rule_nor_catches_its_posts_with_a_title(ada, grace, ops):
    rule = Rule.install(ada, **POSTER)

    Thread.create(grace, "Ops")
    assert posted_in(rule) == ops.id
    rename(ops, "Operations")
    assert posted_in(rule) == ops.id

    binding = {"kind": "thread", "name": "Ops", "id": ops.id, "currentName": "Operations"}
    assert rule.show()["bindings"] == rule.by(grace).show()["bindings"] == [binding]
    assert rule.show()["warnings"] == []


def test_a_members_document_of_the_same_name_is_neither_read_nor_edited(ada, grace, install):
    ours = ada.document("Ours.")
    steps = step("read", artifact="notes"), step("edit", artifact="notes", append="More.")
    rule = install(BY_HAND, *steps, direct=["doc"])

    grace.document("Hers.")
    ada.patch(f"artifacts/{ours}", name="old notes")

    read, edited = rule.run().outputs()
    assert (read["content"], edited["artifactId"]) == ("Ours.", ours)


def test_a_members_group_does_not_inherit_a_removed_groups_say(ada, grace, thread, install):
    team = ada.group("team", ada)
    rule = install(BY_HAND, step("approval", text="Ship it?", approvers=["team"]))
    assert rule.bound() == {"team": team}

    ada.delete(f"groups/{team}")
    grace.group("team", grace)

    approval = rule.run(thread).approval()
    assert (approve(grace, approval).status_code, approval["adminsDecide"]) == (403, True)


def test_the_allowlist_covers_the_bound_thread_and_its_children_and_no_namesake(
    ada, grace, ops, install
):
    rule = install(on_chat(), notice(), threads=["Ops"])
    namesake = Thread.create(grace, "Ops")
    rename(ops, "Operations")

    namesake.say("Post here.")
    assert "allowlist" in rule.firing().failure()
    side = ops.beside(ops.say("And here."))
    side.say("And beside it.")

    for number in [2, 3]:
        rule.firing(number).outputs()
    assert [one.said_by(rule.id) for one in (namesake, ops, side)] == [[], ["Noted."], ["Noted."]]


def test_a_templated_name_is_looked_up_at_each_run_unless_it_is_bound(ada, grace, ops, install):
    anywhere = notice(thread="{{ inputs.value }}")
    rule = install(WITH_VALUE, POST, anywhere, threads="any")

    Thread.create(grace, "Ops")
    later = Thread.create(grace, "Later")

    assert [posted_in(rule, value=title) for title in ["Ops", "Later"]] == [ops.id, later.id]
    assert rule.bound() == {"Ops": ops.id}


def test_a_name_that_an_earlier_step_gave_means_that_steps_thing(ada, grace, install):
    Thread.create(grace, "Ops")
    grace.document("Hers.")
    steps = [
        step("create_thread", title="Ops"),
        step("create", kind="doc", name="notes", content="Ours."),
        step("read", artifact="notes"),
        POST,
    ]
    rule = install(BY_HAND, *steps, create_threads=True, direct=["doc"])

    for _ in range(2):
        made, created, read, _ = rule.run().outputs()
        assert read["artifactId"] == created["artifactId"]
        assert Thread(ada, made["threadId"]).said() == ["Noted."]
    assert rule.show()["warnings"] == []


@pytest.mark.both_databases
def test_a_name_of_nothing_binds_later_to_what_an_admin_makes(ada, grace):
    rule = Rule.install(ada, **POSTER)
    assert rule.bound() == {"Ops": None}
    assert "Ops" in rule.show()["warnings"][0]["message"]

    Thread.create(grace, "Ops")
    ops = Thread.create(ada, "Ops")

    assert [posted_in(rule), posted_in(rule)] == [ops.id] * 2
    assert (rule.bound(), rule.show()["warnings"]) == ({"Ops": ops.id}, [])
    assert [item["kind"] for item in ada.list("audit", limit=1000)].count("signal.rule.bound") == 1
    assert "signal.rule.bound" not in grace.send("GET", "stream").text


def test_a_name_of_nothing_binds_later_to_what_the_rule_makes(grace, install):
    make = step("create_thread", title="{{ inputs.value }}", key="one")
    rule = install(WITH_VALUE, make, POST, create_threads=True)
    Thread.create(grace, "Ops")

    made, _ = rule.run(value="Ops").outputs()

    assert rule.bound() == {"Ops": made["threadId"]}


@pytest.mark.parametrize("how", ["install", "retry"])
def test_what_a_member_makes_later_is_bound_only_by_an_admins_act(ada, grace, how):
    rule = Rule.install(ada, **POSTER)
    hers = Thread.create(grace, "Ops")

    run = rule.run()
    assert "install" in run.failure()
    assert (hers.said(), rule.bound()) == ([], {"Ops": None})

    if how == "install":
        Rule.install(ada, **POSTER)
    else:
        run.steer("retry").outputs()

    assert posted_in(rule) == hers.id


def test_a_members_group_that_comes_later_decides_only_after_an_admins_retry(
    grace, thread, install
):
    rule = install(BY_HAND, step("approval", text="Ship it?", approvers=["team"]))
    grace.group("team", grace)

    run = rule.run(thread)

    assert "install" in run.failure()
    assert grace.list("approvals") == []
    assert approve(grace, run.steer("retry").approval()).is_success


def test_a_name_that_was_ambiguous_at_install_never_binds_by_itself(ada, ops):
    second = Thread.create(ada, "Ops")
    rule = Rule.install(ada, **POSTER)
    assert "more than one" in rule.show()["warnings"][0]["message"]

    rename(ops, "Operations")

    assert "install" in rule.run().failure()
    assert posted_in(Rule.install(ada, **POSTER)) == second.id


def test_a_new_version_keeps_its_bindings_against_a_members_namesake(ada, grace, ops):
    Rule.install(ada, **POSTER)
    Thread.create(grace, "Ops")
    assert posted_in(Rule.install(ada, **NEW_VERSION)) == ops.id

    rename(ops, "Operations")

    assert posted_in(Rule.install(ada, **POSTER)) == ops.id


@pytest.mark.parametrize(
    "change", [{"title": "Old"}, {"archived": True}], ids=["renamed", "archived"]
)
def test_installing_again_moves_a_name_to_an_admins_successor_and_suspends_grants(ada, ops, change):
    rule, board = Rule.install(ada, **POSTER), Thread.private(ada)
    ada.grant(board.id, rule, "viewer")
    ada.patch(ops.path, **change)
    successor = Thread.create(ada, "Ops")
    assert rule.bound() == {"Ops": ops.id}

    Rule.install(ada, **POSTER)

    assert posted_in(rule) == successor.id
    assert len(board.entries("signal.access.suspended")) == 1


def test_a_waiting_run_keeps_a_name_that_the_next_version_drops(ada, grace, ops, install):
    ask = step("approval", text="Go on?", thread=ops.id)
    run = install(BY_HAND, ask, POST, threads="any").run()
    approval = run.approval()
    install(BY_HAND, ask, threads="any")
    rename(ops, "Operations")
    hers = Thread.create(grace, "Ops")

    approve(ada, approval)

    run.outputs()
    assert (ops.said(), hers.said()) == (["Noted."], [])


def test_what_the_rule_can_read_comes_before_what_only_its_installer_can(ada):
    private = Thread.private(ada, title="Ops")
    first = Rule.install(ada, **POSTER)
    ada.grant(private.id, first)
    assert posted_in(first) == private.id

    public = Thread.create(ada, "Ops")

    assert Rule.install(ada, **POSTER | {"name": "second"}).bound() == {"Ops": public.id}


def test_check_install_and_show_print_what_each_name_means(ada, ops, saved):
    ids = [ops.id, ada.document("Notes."), ada.group("team", ada)]
    ask = step("approval", text="Go on?", thread="Ops", approvers=["team"])
    rule = definition(BY_HAND, step("read", artifact="notes"), ask, threads=["Ops"])
    file = saved(rule, "rule.json")

    checked = ada.post("rule-drafts/check", source=json.dumps(rule))["bindings"]

    assert {one["kind"]: one["id"] for one in checked} == dict(
        zip(["thread", "artifact", "group"], ids, strict=True)
    )
    for command in [("check", file), ("install", file), ("show", "watcher")]:
        shown = ada.printed("rule", *command)
        assert [one for one in ids if one not in shown] == [], command


@pytest.mark.own_server
def test_a_configured_rule_keeps_its_bindings_across_starts(ada, grace, ops, configure):
    configure(POSTER)
    rule = Rule.named(ada)
    rename(ops, "Operations")
    Thread.create(grace, "Ops")

    configure(NEW_VERSION)

    assert posted_in(rule) == ops.id


def test_a_retry_for_another_cause_binds_nothing(ada, grace, install):
    rule = install(BY_HAND, step("read", artifact="notes"), POST, threads=["Ops"])
    run = rule.run()
    run.failure()
    hers = Thread.create(grace, "Ops")
    ada.document("Notes.")

    assert "was installed with" in run.steer("retry").failure()

    assert (hers.said(), rule.bound()["Ops"]) == ([], None)


def test_a_name_that_only_an_earlier_version_wrote_out_catches_no_template(ada, ops, install):
    install(BY_HAND, POST, threads="any")
    rename(ops, "Old ops")
    successor = Thread.create(ada, "Ops")

    rule = install(WITH_VALUE, notice(thread="{{ inputs.value }}"), threads="any")

    assert posted_in(rule, value="Ops") == successor.id


@pytest.mark.both_databases
def test_the_allowlist_may_name_a_child_thread_or_use_another_case(ada, thread, install):
    team = Thread.create(ada, "Équipe")
    child = ada.post("runs", kind="local", parentThreadId=thread.id, title="Nightly")["threadId"]

    rule = install(BY_HAND, notice(thread="Équipe"), threads=["Nightly"], name="exact")
    other = install(BY_HAND, notice(), threads=["équipe"])

    assert rule.bound() == {"Équipe": team.id, "Nightly": child}
    assert other.bound() == {"équipe": team.id}


def test_a_check_gives_the_first_fifty_of_very_many_unknown_names(ada):
    titles = [f"t{number}" for number in range(2000)]
    source = f"name = 'r'\nwhen.manual = true\nallow.threads = {titles}\n"

    check = ada.post("rule-drafts/check", source=source + "steps = [{do = 'notice', text = ''}]")

    assert (check["mistakes"], len(check["warnings"])) == ([], 50)
