import json

import pytest

GUIDE = "# Guide\n\none\n\ntwo\n\nthree\n"


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "handbook"
    (folder / "ops").mkdir(parents=True)
    (folder / "guide.md").write_text(GUIDE)
    (folder / "ops" / "On call.markdown").write_text("Call Jo.\n")
    return folder


def bring(member, folder):
    done = member.cli("import", "docs", str(folder), "--json")
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)


def documents(member):
    return {
        info["name"]: member.get(f"artifacts/{info['id']}") for info in member.list("artifacts")
    }


def edit_guide(member, old, new):
    guide = documents(member)["guide"]
    edits = [{"old": old, "new": new}]
    member.post(f"artifacts/{guide['id']}/edits", baseVersion=guide["version"], edits=edits)


@pytest.mark.both_databases
def test_each_markdown_file_becomes_a_document_named_for_its_path(grace, folder, tmp_path):
    (tmp_path / "outside.md").write_text("Not in the folder.")
    (folder / "link.md").symlink_to(tmp_path / "outside.md")
    (folder / "logo.png").write_bytes(b"\x89PNG")
    (folder / "._guide.md").write_bytes(b"\0\5\x16\7")

    summary = bring(grace, folder)

    made = documents(grace)
    assert {name: (d["kind"], d["createdBy"], d["content"]) for name, d in made.items()} == {
        "guide": ("doc", grace.id, GUIDE),
        "ops/On call": ("doc", grace.id, "Call Jo.\n"),
    }
    assert summary["leftOut"] == {
        "link": {"count": 1, "named": ["link.md"]},
        "notMarkdown": {"count": 1, "named": ["logo.png"]},
    }


def test_a_repeat_revises_only_what_changed(ada, folder):
    bring(ada, folder)
    for version, text in enumerate(["Another guide.\n", GUIDE], start=2):
        (folder / "guide.md").write_text(text)

        summary = bring(ada, folder)

        assert summary == {"created": [], "revised": ["guide"], "unchanged": 1, "leftOut": {}}
        assert {name: (d["version"], d["content"]) for name, d in documents(ada).items()} == {
            "guide": (version, text),
            "ops/On call": (1, "Call Jo.\n"),
        }


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_saving_a_file_on_windows_is_no_change(ada, folder, encoding):
    bring(ada, folder)
    (folder / "guide.md").write_text(GUIDE, encoding=encoding, newline="\r\n")

    assert bring(ada, folder)["unchanged"] == 2


@pytest.mark.parametrize("editor", ["ada", "grace"])
def test_edits_made_in_byline_outlast_every_repeat(ada, folder, request, editor):
    bring(ada, folder)
    edit_guide(request.getfixturevalue(editor), "one", "ONE")
    assert bring(ada, folder)["unchanged"] == 2

    (folder / "guide.md").write_text(GUIDE.replace("three", "THREE"))
    assert bring(ada, folder)["revised"] == ["guide"]
    assert bring(ada, folder)["unchanged"] == 2

    (folder / "guide.md").write_text(GUIDE.replace("one", "uno"))
    assert bring(ada, folder)["leftOut"] == {"conflict": {"count": 1, "named": ["guide.md"]}}
    assert documents(ada)["guide"]["content"] == "# Guide\n\nONE\n\ntwo\n\nTHREE\n"


def test_a_document_that_agrees_with_its_file_again_follows_it_again(ada, folder):
    bring(ada, folder)
    edit_guide(ada, "one", "uno")
    (folder / "guide.md").write_text(GUIDE.replace("one", "uno"))
    assert bring(ada, folder)["unchanged"] == 2

    for word in ["eins", "un"]:
        (folder / "guide.md").write_text(GUIDE.replace("one", word))

        assert bring(ada, folder)["revised"] == ["guide"]
        assert documents(ada)["guide"]["content"] == GUIDE.replace("one", word)


def test_a_renamed_document_is_followed_and_an_archived_one_stays_so(ada, folder):
    bring(ada, folder)
    made = documents(ada)
    ada.patch(f"artifacts/{made['guide']['id']}", name="The guide")
    ada.post(f"artifacts/{made['ops/On call']['id']}/archive")
    (folder / "guide.md").write_text("New.\n")

    summary = bring(ada, folder)

    assert {name: d["content"] for name, d in documents(ada).items()} == {"The guide": "New.\n"}
    assert summary["leftOut"]["archived"]["named"] == ["ops/On call.markdown"]


def test_a_document_that_was_not_imported_is_not_overwritten(ada, grace, folder):
    grace.document("Mine.", name="guide")

    summary = bring(ada, folder)

    assert documents(ada)["guide"]["content"] == "Mine."
    assert summary["leftOut"]["nameTaken"]["named"] == ["guide.md"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("z.md", b"caf\xe9", "is not UTF-8"),
        ("z.md", b"a\0b", "holds a NUL"),
        ("z.md", b"x" * (8 * 1024 * 1024 + 1), "the limit is 8 MiB"),
        ("z" * 201 + ".md", b"", "1 to 200 characters"),
        ("guide.markdown", b"", "would be one document"),
    ],
    ids=["encoding", "nul", "size", "name", "twins"],
)
def test_a_bad_file_is_refused_by_name_with_nothing_written(ada, folder, name, content, cause):
    (folder / name).write_bytes(content)

    done = ada.cli("import", "docs", str(folder))

    assert done.returncode == 2
    assert name in done.stderr
    assert cause in done.stderr
    assert ada.list("artifacts") == ada.list("threads") == []


def test_what_is_no_folder_of_markdown_is_refused_by_name(ada, folder):
    (folder / "empty").mkdir()
    for name in ["empty", "missing", "guide.md"]:
        done = ada.cli("import", "docs", str(folder / name))

        assert done.returncode == 2
        assert str(folder / name) in done.stderr
