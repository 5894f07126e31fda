"""The tour does what it says, and the manual's links lead somewhere."""

import re
import subprocess
from contextlib import closing

import pytest

from stage.binary import BINARY, ENVIRONMENT, PATIENCE, ROOT
from stage.site import LISTENING
from stage.wait import eventually

FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
# A reader takes longer to type these than the server takes to get there.
ONLY_LOOKS = re.compile(r"byline (inbox|thread read Launch --last 1)\n")
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


class Terminal:
    """Runs one block at a time, each with the variables that the last one left."""

    def __init__(self, folder):
        (folder / "bin").mkdir()
        (folder / "bin/byline").symlink_to(BINARY)
        self.folder = folder
        self.environment = ENVIRONMENT | {
            "PATH": f"{folder / 'bin'}:{ENVIRONMENT['PATH']}",
            "XDG_CONFIG_HOME": str(folder),
            "BYLINE_LISTEN": "127.0.0.1:0",
        }

    def serve(self, block):
        self.server = subprocess.Popen(
            block.split(), cwd=self.folder, env=self.environment, stdout=subprocess.PIPE, text=True
        )
        self.address = self.server.stdout.readline().strip().removeprefix(LISTENING)

    def run(self, block):
        save = "export -p | grep '^declare -x ' >variables"
        script = f"touch variables; . ./variables\n{block}{save}"
        done = subprocess.run(
            ["bash", "-aeo", "pipefail", "-c", script.replace("127.0.0.1:7420", self.address)],
            input="a long password\n",
            cwd=self.folder,
            env=self.environment,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )
        assert done.returncode == 0, f"{block}\n{done.stderr}"
        print(f"$ {block}{done.stdout}")
        return done.stdout

    def close(self):
        self.server.terminate()
        self.server.communicate(timeout=PATIENCE)


def shows(output, excerpt):
    """Whether it has the excerpt's lines, in order. In those, … stands for anything."""
    lines = iter(output.splitlines())
    patterns = [".*".join(map(re.escape, re.split(" ?… ?", line))) for line in excerpt.splitlines()]
    return all(any(re.fullmatch(pattern, line) for line in lines) for pattern in patterns)


@pytest.mark.needs("bwrap", "curl", "jq")
@pytest.mark.timeout(180)
def test_the_tours_commands_print_what_it_shows(tmp_path):
    (_, serve), *blocks = FENCED.findall((ROOT / "docs/tour.md").read_text())
    assert {language for language, _ in blocks} == {"sh", "text"}

    with closing(Terminal(tmp_path)) as terminal:
        terminal.serve(serve)
        for language, block in blocks:
            if language == "sh":
                command, output = block, terminal.run(block)
            elif ONLY_LOOKS.fullmatch(command):
                eventually(lambda c=command, b=block: shows(terminal.run(c), b))
            else:
                assert shows(output, block), f"{command}\n{output}"


def anchors(page):
    headings = re.findall(r"^#+ (.*)", FENCED.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings_that_exist(page):
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", FENCED.sub("", page.read_text())):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)

    assert broken == []
