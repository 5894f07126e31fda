import pytest

from stage.thread import Thread

DEPTH = 8


def assert_stopped_at_the_limit(thread):
    chats = thread.entries("chat")
    [notice] = [chat for chat in chats if chat["payload"].get("notice")]
    assert "depth limit" in notice["payload"]["text"]
    assert thread.member.get(f"members/{notice['authorId']}")["kind"] == "system"
    assert len(chats) == 1 + DEPTH + 1
    statuses = [settlement.status for settlement in thread.settlements()]
    assert sorted(statuses) == ["completed"] * DEPTH + ["skipped"]


def answer_until_silent(workspace, answers, send):
    """Answers each outside bot's requests with its text, until none has one."""
    for _ in range(3 * DEPTH):
        workspace.catch_up()
        waiting = [(bot, request) for bot in answers for request in bot.list("requests")]
        if not waiting:
            return
        for bot, request in waiting:
            send(bot, request, answers[bot])
    pytest.fail("the bots never stopped")


def reply(bot, request, text):
    bot.post(f"requests/{request['id']}/reply", text=text)


@pytest.fixture
def rally(workspace, model):
    workspace.add_model(model)
    model.otherwise = "@ping @pong your turn"
    return workspace.hosted_bot("ping")


def test_a_loop_that_branches_gets_one_notice_which_wakes_nobody(workspace, thread, model, rally):
    workspace.hosted_bot("pong")
    listener = workspace.hosted_bot("listener", trigger="always")
    thread.say("@ping go")
    workspace.come_to_rest(thread)

    # The listener's one answer begins two more chains, which share the one notice.
    assert len(thread.said_by(listener)) == 1
    assert sum("notice" in chat["payload"] for chat in thread.entries("chat")) == 1


def test_two_hosted_bots_stop_until_a_person_asks_again(workspace, thread, model, rally):
    workspace.hosted_bot("pong")
    thread.say("@ping go")
    workspace.come_to_rest(thread)
    assert_stopped_at_the_limit(thread)

    thread.say("@ping again")
    workspace.come_to_rest(thread)
    assert len(model.requests) == 2 * DEPTH


def test_a_bot_never_answers_itself(workspace, thread, model, rally):
    thread.say("@ping go")
    workspace.come_to_rest(thread)

    assert len(model.requests) == 1


@pytest.mark.both_databases
def test_two_outside_bots_stop_with_one_notice(workspace, thread):
    answers = {workspace.outside_bot("ping"): "@pong", workspace.outside_bot("pong"): "@ping"}
    thread.say("@ping go")

    answer_until_silent(workspace, answers, reply)

    assert_stopped_at_the_limit(thread)


def test_outside_bots_gain_no_depth_by_posting_plain_messages(workspace, thread):
    answers = {workspace.outside_bot("ping"): "@pong", workspace.outside_bot("pong"): "@ping"}
    thread.say("@ping go")

    def post(bot, request, text):
        bot.post(f"requests/{request['id']}/decline", reason="I post by myself")
        Thread(bot, request["threadId"]).say(text)

    answer_until_silent(workspace, answers, post)

    assert sum("notice" in chat["payload"] for chat in thread.entries("chat")) == 1
    assert len(thread.entries("signal.dispatch.started")) == DEPTH


def test_a_hosted_and_an_outside_bot_stop_with_one_notice(workspace, thread, rally):
    pong = workspace.outside_bot("pong")
    thread.say("@ping go")

    for _ in range(DEPTH // 2):
        [request] = pong.list("requests", wait=20)
        reply(pong, request, "@ping")
    workspace.come_to_rest(thread)

    assert_stopped_at_the_limit(thread)
