"""What must hold after any faults. Each check yields a line for each thing that is wrong."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import pairwise, zip_longest

from faults.history import History, Revocation, mark_of
from stage.thread import Entry, is_settlement, kind

Problems = Iterator[str]


def every_acknowledged_write_is_there_once_with_its_author(history: History) -> Problems:
    stored = grouped(history.log, mark_of)
    for write in history.writes:
        found = stored[write.mark]
        least, most = int(write.acknowledged), int(not write.refused)
        if not least <= len(found) <= most:
            fate = "acknowledged" if write.acknowledged else "refused"
            yield f"{write.mark} was {fate}, and is stored {len(found)} times"
        elif found and (found[0]["authorId"], found[0].get("actingFor")) != (write.author_id, None):
            yield f"{write.mark} was sent by {write.author_id}, and is stored as {found[0]}"
        elif write.entry and write.entry != found[0]:
            yield f"{write.entry} was acknowledged, and {found[0]} is stored"

    # The harness sends neither a hosted bot's answers nor handovers, but it knows whose they are.
    by_id = {entry["id"]: entry for entry in history.log}
    for chat in of_kind(history, "chat"):
        is_handover = "handover" in chat["payload"]
        if is_handover or chat["payload"].get("text") == "It is done.":
            cause = by_id.get(chat["causeId"], {})
            bot = "clerk" if cause and mark_of(cause)[1].startswith("@clerk") else "scribe"
            author_id = history.ids["system" if is_handover else bot]
            asker_id = cause.get("authorId")
            if (chat["authorId"], chat.get("actingFor")) != (author_id, asker_id):
                yield f"{chat} should be by {author_id}, for {asker_id}"


def seq_has_no_gap(history: History) -> Problems:
    for before, after in pairwise([0, *(entry["seq"] for entry in history.log)]):
        if after != before + 1:
            yield f"{after} follows {before}"


def every_reader_saw_the_same_order(history: History) -> Problems:
    for reading in history.readings:
        seen, due = reading.entries, grouped(history.log, thread_of)[reading.thread_id]
        if reading.thread_id is None:
            # Outside threads there are facts that even an owner is not shown.
            shown = {entry["id"] for entry in seen}
            due = [entry for entry in history.log if thread_of(entry) or entry["id"] in shown]
        for got, expected in zip_longest(seen, due):
            if got != expected:
                yield f"a reader of {reading.thread_id or 'the log'} got {got}, not {expected}"
                break


def every_mention_is_settled_once(history: History) -> Problems:
    settlements = grouped(filter(is_settlement, history.log), lambda entry: entry["causeId"])
    effects = grouped(history.log, lambda entry: (entry.get("causeId"), kind(entry)))
    replies = grouped(of_kind(history, "chat"), lambda chat: chat["payload"].get("replyTo"))
    for mention in mentions(history):
        asked = mention["id"]
        ends = [kind(entry) for entry in settlements[asked]]
        if len(ends) != 1:
            yield f"{asked} is settled by {ends}"
        elif len(replies[asked]) != ends.count("signal.dispatch.completed"):
            yield f"{asked} is settled by {ends}, and has {len(replies[asked])} answers"
        for once in ("signal.dispatch.started", "signal.proposal.opened"):
            if len(effects[asked, once]) > 1:
                yield f"{asked} caused {once} {len(effects[asked, once])} times"


def every_run_has_one_handover(history: History) -> Problems:
    ends = grouped(history.log, run_that_it_ends)
    for started in of_kind(history, "signal.thread.child_started"):
        run_id, parent_id = started["payload"]["runId"], started["threadId"]
        found = [(kind(entry), entry["threadId"], entry["seq"]) for entry in ends[run_id]]
        seq = found[0][2] if found else 0
        pair = [("signal.thread.child_finished", parent_id, seq), ("chat", parent_id, seq + 1)]
        if found != pair:
            yield f"{run_id} is handed over by {found}"


def nothing_landed_after_its_revocation(history: History) -> Problems:
    by_principal = grouped(history.log, lambda entry: entry.get("actingFor", entry["authorId"]))
    for revocation in history.revocations:
        guest_id = revocation.guest_id
        seq = next((entry["seq"] for entry in history.log if records(entry, revocation)), None)
        if seq is None:
            yield f"the revocation of {guest_id} was acknowledged, and is not in the log"
            continue
        for verb, entries in [
            ("wrote", by_principal[guest_id]),
            ("was sent", revocation.reading.entries),
        ]:
            if late := [entry["seq"] for entry in entries if entry["seq"] > seq]:
                yield f"{guest_id} was revoked at {seq}, and {verb} {late}"

    finished = of_kind(history, "signal.thread.child_finished")
    ended_at = {entry["payload"]["runId"]: entry["seq"] for entry in finished}
    for entry in history.log:
        via = entry["via"]
        if via["kind"] == "run" and entry["seq"] > ended_at.get(via["id"], entry["seq"]):
            yield f"{via['id']} ended at {ended_at[via['id']]}, and its token wrote {entry['seq']}"


def the_chains_verify(history: History) -> Problems:
    if history.broken_chain:
        yield history.broken_chain


def every_rule_run_and_schedule_happened_once(history: History) -> Problems:
    rules = {history.ids["alarm"], history.ids["clock"]}
    chats = of_kind(history, "chat")
    said = Counter(chat["payload"]["text"] for chat in chats if chat["authorId"] in rules)
    expected = {text for text in said if text.startswith("tick")}
    for chat in chats:
        if chat["payload"].get("text", "").startswith("outage"):
            expected |= {f"noted {chat['id']}", f"look into {chat['id']}"}
    for text in sorted(expected):
        if said[text] != 1:
            yield f"the rules said {text!r} {said[text]} times"


def no_call_was_made_twice_or_unapproved(history: History) -> Problems:
    closings = of_kind(history, "signal.call.closed")
    statuses = {entry["payload"]["callId"]: entry["payload"]["status"] for entry in closings}
    approved = {
        entry["payload"]["arguments"]["issue"]
        for entry in of_kind(history, "signal.call.waiting")
        if statuses.get(entry["payload"]["callId"]) == "approved"
    }
    for issue, times in Counter(history.carried_out).items():
        if times > 1:
            yield f"the call for {issue} was made {times} times"
        if issue not in approved:
            yield f"the call for {issue} was made, and nobody approved it"


def every_call_was_told_as_it_went(history: History) -> Problems:
    """Unless its outcome is said to be unknown, it has worked just if it was made."""
    effects = grouped(history.log, lambda entry: (entry.get("causeId"), kind(entry)))
    for call in of_kind(history, "pi.tool_call"):
        if issue := call["payload"].get("arguments", {}).get("issue"):
            results = effects[call["causeId"], "pi.tool_result"]
            has_worked = any(result["payload"]["ok"] for result in results)
            is_unknown = bool(effects[call["causeId"], "signal.call.unknown"])
            if not is_unknown and has_worked != (issue in history.carried_out):
                fate = "has worked, and was not made" if has_worked else "was made, unknown to all"
                yield f"the call for {issue} {fate}"


def there_were_no_surprises(history: History) -> Problems:
    yield from history.surprises


def there_was_work_of_every_kind(history: History) -> Problems:
    """Without it, the other checks would hold of nothing."""
    yield from (f"there were no {name}" for name, count in tally(history).items() if count == 0)


# These fail for a while after a fault, until the servers have caught up.
OF_PROGRESS = [
    every_reader_saw_the_same_order,
    every_mention_is_settled_once,
    every_run_has_one_handover,
    every_rule_run_and_schedule_happened_once,
]
CHECKS = [
    every_acknowledged_write_is_there_once_with_its_author,
    seq_has_no_gap,
    *OF_PROGRESS,
    nothing_landed_after_its_revocation,
    no_call_was_made_twice_or_unapproved,
    every_call_was_told_as_it_went,
    the_chains_verify,
    there_were_no_surprises,
    there_was_work_of_every_kind,
]


def tally(history: History) -> dict[str, int]:
    kinds = Counter(map(kind, history.log))
    ends = Counter(map(describe_end, history.log))
    del ends[None]
    return {
        "entries": len(history.log),
        "acknowledged writes": sum(write.acknowledged for write in history.writes),
        "mentions": len(mentions(history)),
        "answers": kinds["signal.dispatch.completed"],
        "runs": kinds["signal.thread.child_started"],
        "rule runs": kinds["signal.rule.fired"],
        "calls that waited": kinds["signal.call.waiting"],
        "calls made": len(history.carried_out),
        "revocations": len(history.revocations),
        **{f"requests that {fate}": count for fate, count in sorted(history.retries.items())},
        **dict(sorted(ends.items())),
    }


def describe_end(entry: Entry) -> str | None:
    if kind(entry) == "signal.thread.child_finished":
        return f"runs {entry['payload']['status']}"
    if kind(entry) == "signal.call.unknown":
        return "calls whose outcome is unknown"
    if kind(entry) == "signal.dispatch.failed":
        return f"turns failed: {entry['payload']['reason']}"
    return None


def grouped(
    entries: Iterable[Entry], key: Callable[[Entry], Hashable]
) -> defaultdict[Hashable, list[Entry]]:
    groups = defaultdict(list)
    for entry in entries:
        groups[key(entry)].append(entry)
    return groups


def of_kind(history: History, wanted: str) -> list[Entry]:
    return [entry for entry in history.log if kind(entry) == wanted]


def thread_of(entry: Entry) -> str | None:
    return entry.get("threadId")


def mentions(history: History) -> list[Entry]:
    chats = of_kind(history, "chat")
    return [chat for chat in chats if mark_of(chat)[1].startswith(("@", "look into"))]


def run_that_it_ends(entry: Entry) -> str | None:
    if kind(entry) == "signal.thread.child_finished":
        return entry["payload"]["runId"]
    return entry["payload"].get("handover", {}).get("runId")


def records(entry: Entry, revocation: Revocation) -> bool:
    payload = entry["payload"]
    return (
        (kind(entry), payload.get("keyId")) == ("signal.key.revoked", revocation.key_id)
        or (kind(entry), payload.get("principalId"))
        == ("signal.access.revoked", revocation.guest_id)
        or (kind(entry), entry.get("resourceId")) == ("signal.member.removed", revocation.guest_id)
    )
