"""Where there can be no sandbox, Byline says why, and runs nothing on the host instead."""

import pytest

from stage.binary import ENVIRONMENT
from stage.sandbox import Run, define

BLOCKED = "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2\nexit 1\n"


@pytest.mark.own_server
@pytest.mark.parametrize(
    ("bwrap", "cause", "remedies"),
    [
        (None, "no `bwrap` on its PATH", ["apt-get install bubblewrap"]),
        (BLOCKED, "setting up uid map: Permission denied", ["AppArmor", "user namespaces"]),
    ],
    ids=["missing", "blocked"],
)
def test_a_run_and_the_doctor_name_the_cause_and_the_remedy(
    node, ada, thread, tmp_path, monkeypatch, bwrap, cause, remedies
):
    programs, mark = tmp_path / "programs", tmp_path / "ran"
    programs.mkdir()
    if bwrap:
        (programs / "bwrap").write_text(bwrap)
        (programs / "bwrap").chmod(0o755)
    monkeypatch.setitem(ENVIRONMENT, "PATH", str(programs))
    node.restart()
    define(ada, agent={"protocol": "command", "command": ["/bin/sh"]})

    failure = Run.start(thread, f": >{mark}").failure()
    doctor = node.site.run("doctor")

    assert failure["class"] == "setup"
    assert doctor.returncode != 0
    for message in (failure["message"], doctor.stdout):
        assert cause in message
        assert any(remedy in message for remedy in remedies)
    assert not mark.exists()
