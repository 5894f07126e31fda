import json
import struct
import unicodedata
import zipfile

import pytest

from stage.binary import BINARY, PATIENCE
from stage.thread import Thread, kind

MIB = 1024 * 1024
USERS = [
    {"id": "U1", "name": "jo", "profile": {"display_name": "", "real_name": "Jo March"}},
    {"id": "U2", "name": "amy", "profile": {"display_name": "Amy"}},
]
DAY = "general/2023-11-14.json"
NEXT_DAY = "general/2023-11-15.json"


def ts(number):
    """Messages are a microsecond apart, which is all that tells them from each other."""
    return f"1700000000.{number:06}"


def message(number, text=None, **more):
    text = f"m{number}" if text is None else text
    return {"type": "message", "ts": ts(number), "user": "U1", "text": text} | more


def export(files):
    return {"users.json": USERS, "channels.json": [{"id": "C1", "name": "general"}]} | files


def encode(content):
    return content if isinstance(content, bytes) else json.dumps(content).encode()


@pytest.fixture
def zipped(tmp_path):
    def write(files):
        path = tmp_path / "export.zip"
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in files.items():
                archive.writestr(name, encode(content))
        return path

    return write


@pytest.fixture
def unpacked(tmp_path):
    def write(files):
        for name, content in files.items():
            path = tmp_path / "export" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(encode(content))
        return tmp_path / "export"

    return write


def bring(member, path, *flags):
    done = member.cli("import", "slack", str(path), "--json", *flags)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)


def refusal(member, path):
    done = member.cli("import", "slack", str(path))
    assert done.returncode == 2, done.stderr
    assert member.list("threads") == []
    return done.stderr


def threads(member):
    channels = [one for one in member.list("threads", limit=1000) if "rootEntryId" not in one]
    return {channel["title"]: Thread(member, channel["id"]) for channel in channels}


def replies(channel):
    """The texts in each side thread, by the text of its message."""
    roots = [message for message in channel.messages() if "sideThread" in message]
    return {root["text"]: Thread(channel.member, root["sideThread"]["id"]).said() for root in roots}


def texts(member, title="general"):
    return threads(member)[title].said()


def left_out(summary):
    return {reason: tally["count"] for reason, tally in summary["leftOut"].items()}


def test_each_message_is_the_importers_with_its_origin_attributed(grace, zipped):
    text = "*Ship* it, <@U2> &amp; <#C1|> <https://example.com|notes>"
    file = {"name": "plan.pdf", "url_private": "https://example.com/plan.pdf?t=token"}

    bring(grace, zipped(export({DAY: [message(1, text, files=[file])]})))

    [entry] = threads(grace)["general"].entries("chat")
    assert entry["authorId"] == grace.id
    assert entry["payload"] == {
        "type": "chat",
        "text": "**Ship** it, @Amy & #general [notes](https://example.com)\n[file: plan.pdf]",
        "attribution": {"name": "Jo March", "source": "Slack", "ts": "2023-11-14T22:13:20.000001Z"},
    }


def test_broadcasts_rootless_replies_strangers_and_cards_are_all_imported(ada, zipped):
    broadcast = message(4, subtype="thread_broadcast", thread_ts=ts(2))
    card = {"ts": ts(7), "subtype": "bot_message", "username": "CI"}
    days = {
        DAY: [message(3, thread_ts=ts(2)), message(2, thread_ts=ts(2)), broadcast],
        NEXT_DAY: [
            broadcast,
            message(5, thread_ts=ts(1)),
            message(6, user="U9"),
            card | {"attachments": [{"fallback": "Build failed"}]},
            message(8, subtype="channel_join"),
            {"text": "no time"},
        ],
    }

    summary = bring(ada, zipped(export(days)))

    entries = threads(ada)["general"].entries("chat")
    payloads = [entry["payload"] for entry in entries]
    assert replies(threads(ada)["general"]) == {"m2": ["m3", "m4"]}
    assert [(p["attribution"]["name"], p["text"], p.get("replyTo")) for p in payloads] == [
        ("Jo March", "m2", None),
        ("Jo March", "m5", None),
        ("U9", "m6", None),
        ("CI", "> Build failed", None),
    ]
    assert (summary["messages"], summary["replies"], summary["repliesWithoutRoot"]) == (6, 2, 1)
    assert left_out(summary) == {"duplicate": 1, "joinOrLeave": 1, "notAMessage": 1}
    assert summary["leftOut"]["notAMessage"]["named"] == [f"{NEXT_DAY}, record 6"]


def test_a_log_of_edits_gives_each_message_once_in_its_last_words(ada, zipped):
    def change(number, text, target, subtype="message_changed"):
        return message(number, text, subtype=subtype, original_ts=ts(target))

    days = {
        DAY: [message(2, "first"), message(3, "regretted"), change(4, "second", 2)],
        NEXT_DAY: [
            change(5, "third", 2),
            change(6, "", 3, "message_deleted"),
            change(7, "known only from its edit", 1),
        ],
    }
    path = zipped(export(days))

    assert left_out(bring(ada, path)) == {"deleted": 1, "editRecord": 3}
    assert bring(ada, path)["messages"] == 0
    assert texts(ada) == ["third\n(edited)", "known only from its edit\n(edited)"]


def test_all_but_public_channels_are_private(ada, grace, zipped):
    files = {
        "channels.json": [
            {"id": "C1", "name": "general"},
            {"id": "C2", "name": "flagged", "is_private": True},
        ],
        "groups.json": [{"id": "G1", "name": "payroll"}],
        "dms.json": [{"id": "D1", "members": ["U1", "U2"]}],
        "mpims.json": [{"id": "G2", "name": "mpdm-jo--amy-1", "members": ["U1", "U2", "U9"]}],
    }
    folders = ["general", "flagged", "payroll", "D1", "mpdm-jo--amy-1", "unlisted"]
    files |= {f"{folder}/2023-11-14.json": [message(1, folder)] for folder in folders}

    summary = bring(grace, zipped(export(files)))

    assert list(threads(ada)) == ["general"]
    assert {title: texts(grace, title) for title in threads(grace)} == {
        "general": ["general"],
        "flagged": ["flagged"],
        "payroll": ["payroll"],
        "DM: Amy, Jo March": ["D1"],
        "DM: Amy, Jo March, U9": ["mpdm-jo--amy-1"],
    }
    assert summary["leftOut"] == {"unlistedFolder": {"count": 1, "named": ["unlisted"]}}


def test_a_channel_that_turned_private_does_not_go_on_in_the_open(ada, grace, zipped):
    bring(grace, zipped(export({DAY: [message(1)]})))
    lists = {"channels.json": [], "groups.json": [{"id": "C1", "name": "general"}]}
    later = zipped(export(lists | {DAY: [message(1), message(2)]}))

    bring(grace, later)

    assert texts(ada) == ["m1"]
    assert texts(grace) == ["m1", "m2"]
    assert bring(grace, later)["messages"] == 0


def test_a_repeat_adds_nothing_and_other_exports_add_what_is_new(ada, zipped):
    first = zipped(export({DAY: [message(2), message(3)]}))
    bring(ada, first)
    thread = threads(ada)["general"]
    before = thread.entries()

    again = bring(ada, first)

    assert (again["newThreads"], again["messages"], again["alreadyImported"]) == (0, 0, 2)
    assert thread.entries() == before

    thread.say("Welcome")
    renamed = {
        "channels.json": [{"id": "C1", "name": "lobby"}],
        "lobby/2023-11-14.json": [message(1), message(3), message(4, thread_ts=ts(2))],
    }
    bring(ada, zipped(export(renamed)))

    assert list(threads(ada)) == ["general"]
    assert texts(ada) == ["m2", "m3", "Welcome", "m1"]
    assert replies(thread) == {"m2": ["m4"]}


THREADED = {
    DAY: [
        message(1, reactions=[{"name": "tada", "count": 2, "users": ["U1", "U2"]}]),
        message(2, thread_ts=ts(1)),
        message(3, thread_ts=ts(1)),
        message(4),
    ],
    "channels.json": [{"id": "C1", "name": "general", "purpose": {"value": "News &amp; views"}}],
}


def test_replies_and_reactions_come_too_and_all_starts_as_read(ada, grace, zipped):
    bring(ada, zipped(export(THREADED)))

    general = threads(grace)["general"]
    root = grace.post(f"entries/{general.messages()[0]['id']}/reactions", emoji="tada")
    names = {"authorIds": [grace.id], "importedNames": ["Jo March", "Amy"]}
    assert root["reactions"] == [{"emoji": "🎉", "count": 3} | names]
    assert (replies(general), grace.get(general.path)["description"]) == (
        {"m1": ["m2", "m3"]},
        "News & views",
    )
    assert general.mark()["unread"] == Thread(grace, root["sideThread"]["id"]).mark()["unread"] == 0


def test_a_repeat_adds_nothing_where_replies_were_stored_beside_their_roots(ada, zipped):
    """That is how 0.1.0 stored them."""
    general = Thread.create(ada, "general", key="slack:C1")

    def store(number, **more):
        origin = {"name": "Jo", "source": "Slack", "ts": f"2023-11-14T22:13:20.00000{number}Z"}
        return general.say(f"m{number}", attribution=origin, **more)["id"]

    root = store(1)
    ids = [store(2, replyTo=root), store(3, replyTo=root), store(4)]
    ada.post(f"entries/{ids[1]}/redact")
    before = ada.list("audit", order="newest", limit=1)

    assert bring(ada, zipped(export(THREADED)))["messages"] == 0
    assert ada.list("audit", order="newest", limit=1) == before


@pytest.mark.parametrize("erased", [["m1"], ["m2"], ["m4"], ["m1", "m2", "m3"]])
def test_a_repeat_brings_back_nothing_that_was_erased_in_or_beside_a_side_thread(
    ada, zipped, erased
):
    bring(ada, zipped(export(THREADED)))
    for hit in ada.list("search", q="from:ada"):
        if hit["snippet"] in erased:
            ada.delete(f"entries/{hit['entryId']}")

    summary = bring(ada, zipped(export(THREADED)))

    assert (summary["messages"], left_out(summary)) == (0, {"redacted": len(erased)})


def test_slacks_plain_text_reads_as_it_did_there(ada, zipped):
    typed = ["\\\\files\\team\\_old", "- retries = 3\n+ retries = 5", "# of seats", "# Seats"]
    day = [message(n, text) for n, text in enumerate([*typed, ":face_palm: :flag-de:"], 1)]
    bring(ada, zipped(export({DAY: day})))

    pages = ada.post("render", texts=texts(ada), style="chat")["items"]

    assert pages == [f"<p>{text}</p>\n".replace("3\n", "3<br />\n") for text in [*typed, "🤦 🇩🇪"]]


def test_nobody_else_can_keep_a_message_out_by_claiming_its_time(ada, grace, zipped):
    bring(ada, zipped(export({})))
    claim = {"name": "Jo March", "source": "Slack", "ts": "2023-11-14T22:13:20.000001Z"}
    threads(grace)["general"].say("forged", attribution=claim)

    bring(ada, zipped(export({DAY: [message(1)]})))

    assert texts(ada) == ["forged", "m1"]


def test_a_repeat_does_not_bring_back_what_was_redacted(ada, zipped):
    messages = [message(number) for number in range(1, 6)]
    bring(ada, zipped(export({DAY: messages})))
    for entry in threads(ada)["general"].entries("chat")[::2]:
        ada.post(f"entries/{entry['id']}/redact")

    summary = bring(ada, zipped(export({DAY: [*messages, message(6)]})))

    assert texts(ada) == ["m2", "m4", "m6"]
    assert left_out(summary) == {"redacted": 3}


def test_the_importers_own_redacted_message_is_not_taken_for_the_next_of_slacks(ada, zipped):
    bring(ada, zipped(export({DAY: [message(1)]})))
    own = threads(ada)["general"].say("a pasted password")
    ada.post(f"entries/{own['id']}/redact")

    summary = bring(ada, zipped(export({DAY: [message(1), message(2)]})))

    assert (texts(ada), left_out(summary)) == (["m1", "m2"], {})


def test_a_dry_run_writes_nothing_and_says_what_a_real_one_does(ada, zipped):
    for messages in [message(1), message(2, thread_ts=ts(1))], [message(2), message(3)]:
        path = zipped(export({DAY: messages}))
        before = ada.list("audit")

        rehearsal = bring(ada, path, "--dry-run")

        assert ada.list("audit") == before
        assert rehearsal == bring(ada, path) | {"dryRun": True}


@pytest.mark.own_server("--rate-limit", "10")
def test_a_killed_import_resumes_and_waits_out_the_rate_limit(node, ada, grace, zipped, launch):
    bring(ada, zipped(export({})))
    thread = threads(grace)["general"]
    # Each side thread takes two requests.
    messages = [message(n, thread_ts=ts(n - (n + 1) % 2)) for n in range(1, 101)]
    path = zipped(export({DAY: messages}))

    process = launch(ada, BINARY, "import", "slack", path)
    thread.wait_for(lambda entry: kind(entry) == "signal.thread.side_started")
    process.kill()
    process.wait(PATIENCE)
    node.flags = ()
    node.restart()
    summary = bring(ada, path)

    assert 50 <= summary["alreadyImported"] < 100
    assert replies(thread) == {f"m{n}": [f"m{n + 1}"] for n in range(1, 101, 2)}
    assert len(thread.messages()) == 50


@pytest.mark.both_databases
def test_more_than_a_batch_or_an_entry_holds_is_imported(ada, zipped):
    small = [message(number) for number in range(1, 2501)]
    odd = [message(3000, "a\0b"), message(3001, "é" * (MIB // 2))]
    path = zipped(export({DAY: small, NEXT_DAY: odd}))

    summary = bring(ada, path)

    assert (summary["messages"], summary["cutShort"]) == (2502, 1)
    long, nul = ada.list(f"{threads(ada)['general'].path}/entries", order="newest", limit=2)
    assert long["payload"]["text"].endswith("é\n[cut short on import]")
    assert nul["payload"]["text"] == "a\ufffdb"
    assert bring(ada, path)["alreadyImported"] == 2502


def test_an_import_wakes_no_bot(workspace, ada, scribe, model, zipped):
    bring(ada, zipped(export({DAY: [message(1, "@scribe hello")]})))
    thread = threads(ada)["general"]
    workspace.come_to_rest(thread)

    assert thread.entries("signal.dispatch.") == []
    assert model.requests == []


@pytest.mark.parametrize("form", ["zipped", "unpacked"])
def test_wrapping_litter_and_decomposed_names_change_nothing(ada, request, form):
    name = "café-ブログ"
    folder = unicodedata.normalize("NFD", name)
    files = {
        "channels.json": [{"id": "C1", "name": name}],
        f"{folder}/2023-11-14.json": b"\xef\xbb\xbf" + encode([message(1)]),
        f"{folder}/._2023-11-14.json": b"\0\5\x16\7",
        ".DS_Store": b"\0",
    }
    wrapped = {f"Acme Slack export/{path}": content for path, content in export(files).items()}
    wrapped["__MACOSX/Acme Slack export/._channels.json"] = b"\0\5\x16\7"

    summary = bring(ada, request.getfixturevalue(form)(wrapped))

    assert texts(ada, name) == ["m1"]
    assert summary["leftOut"] == {}


def test_names_are_utf8_though_slack_does_not_flag_them(ada, zipped):
    files = {"channels.json": [{"id": "C1", "name": "общий"}]}
    # Python flags each name that is not ASCII, so the real one is put in afterwards.
    path = zipped(export(files | {"XXXXXXXXXX/2023-11-14.json": [message(1)]}))
    path.write_bytes(path.read_bytes().replace(b"XXXXXXXXXX", "общий".encode()))

    bring(ada, path)

    assert texts(ada, "общий") == ["m1"]


def test_each_workspace_of_an_organization_is_imported(ada, zipped):
    files = {
        "org_users.json": USERS,
        "channels.json": [{"id": "C1", "name": "general"}],
        DAY: [message(1, "<@U2>")],
        "teams/sales/channels.json": [{"id": "C2", "name": "leads"}],
        "teams/sales/leads/2023-11-14.json": [message(1, "<@U1>")],
    }

    bring(ada, zipped(files))

    assert (texts(ada), texts(ada, "leads")) == (["@Amy"], ["@Jo March"])


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"notes.txt": b"hello"}, "export.zip is not a Slack export"),
        (export({DAY: [message(1)], NEXT_DAY: b'[{"ts": '}), f"{NEXT_DAY} is not Slack's JSON"),
        (export({DAY: [message(1), message(2, files=7)]}), f"{DAY}, record 2"),
        (export({DAY: b'[{"text": "caf\xe9"}]'}), f"{DAY} is not UTF-8"),
        ({"channels.json": [{"name": "general"}]}, "channels.json, record 1"),
    ],
)
def test_a_bad_export_is_refused_by_name_before_anything_is_written(ada, zipped, files, cause):
    assert cause in refusal(ada, zipped(files))


def test_what_is_not_a_whole_zip_is_refused_by_name(ada, zipped, tmp_path):
    path = zipped(export({}))
    path.write_bytes(path.read_bytes()[:-30])

    assert "export.zip is not a whole zip file" in refusal(ada, path)
    assert "missing.zip" in refusal(ada, tmp_path / "missing.zip")


def test_a_zip_or_a_day_past_its_limit_is_refused_by_name(ada, zipped, tmp_path):
    with (tmp_path / "sparse.zip").open("wb") as sparse:
        sparse.truncate(8 * 1024 * MIB + 1)
    assert "sparse.zip is over the limit of 8 GiB" in refusal(ada, tmp_path / "sparse.zip")

    large = zipped(export({DAY: b"[]" + b" " * 64 * MIB}))
    assert f"{DAY} is {64 * MIB + 2} bytes, and the limit is 64 MiB" in refusal(ada, large)


@pytest.mark.parametrize(
    ("count", "padding", "cause"),
    [(500_001, 0, "limit of 500,000 files"), (2_300, 60_000, "over the limit of 128 MiB")],
)
def test_a_zip_that_lists_too_much_is_refused_by_name(ada, tmp_path, count, padding, cause):
    path = tmp_path / "crowded.zip"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("channels.json", "[]")
        # Only the index grows, which is far quicker than adding files.
        for number in range(count):
            listed = zipfile.ZipInfo(str(number))
            listed.header_offset, listed.CRC, listed.comment = 0, 0, b" " * padding
            archive.filelist.append(listed)

    said = refusal(ada, path)

    assert "crowded.zip" in said
    assert cause in said


def test_a_zip_bomb_is_refused_whether_or_not_it_admits_its_size(ada, zipped):
    blank = b"[]" + b" " * 60 * MIB
    honest = zipped(export({f"general/2023-11-0{day}.json": blank for day in range(1, 6)}))
    assert "export.zip unpacks to over the limit" in refusal(ada, honest)

    lying = zipped(export({DAY: blank}))
    true_size, false_size = struct.pack("<I", len(blank)), struct.pack("<I", 100)
    lying.write_bytes(lying.read_bytes().replace(true_size, false_size))
    assert f"cannot read {DAY}" in refusal(ada, lying)


def test_a_viewer_is_refused(workspace, ada, zipped):
    viewer = workspace.person("vic", role="viewer")

    done = viewer.cli("import", "slack", str(zipped(export({DAY: [message(1)]}))))

    assert done.returncode == 4
    assert ada.list("threads") == []


def test_deletions_neither_bring_messages_back_nor_keep_others_out(ada, zipped):
    def bring(day):
        ada.printed("import", "slack", str(zipped(export({DAY: day}))))
        return [one["text"] for one in Thread.titled(ada, "general").messages()]

    day = [message(1, thread_ts=ts(1)), message(2), message(3, thread_ts=ts(1)), message(4)]
    bring(day)
    general = Thread.titled(ada, "general")
    own = general.say("Mine.")
    ada.edit(own, "My own.")
    for one in [*general.messages()[:2], own]:
        ada.delete(f"entries/{one['id']}")

    assert bring([*day, message(5), message(6)]) == ["m4", "m5", "m6"]
