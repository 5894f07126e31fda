"""The real coding agents that `sandboxes/agents/install` fetches, and a model that suits them."""

import os
import shutil
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from stage.binary import ROOT
from stage.model import Handler, Request, ScriptedModel
from stage.script import Answer, Call, Refusal, Reply

INSTALLED = ROOT / "tests/system/sandboxes/agents"
PACKAGES = (INSTALLED / "node_modules").resolve()


def find_node() -> Path | None:
    """The folder that holds the `bin` of a Node that is new enough for the agents."""
    program = shutil.which("node", path=f"{ROOT}/.ci/node/bin:{os.environ['PATH']}")
    if not program:
        return None
    asking = [program, "--print", "process.versions.node + ' ' + process.execPath"]
    version, path = subprocess.check_output(asking, text=True).strip().split(" ", 1)
    return Path(path).parents[1] if [*map(int, version.split(".")[:2])] >= [22, 19] else None


NODE = find_node()


@dataclass(frozen=True)
class Agent:
    preset: str
    protocol: str
    program: str
    api: str
    shell_tool: str
    shell_field: str = "command"
    links: Path = Path()

    def linked_from(self, folder: Path) -> "Agent":
        """The checkout may be under /work, which in a sandbox is its own, so links are mounted."""
        folder.mkdir()
        (folder / "node").symlink_to(NODE)
        (folder / "node_modules").symlink_to(PACKAGES)
        return replace(self, links=folder)

    @property
    def path(self) -> Path:
        return self.links / "node_modules/.bin" / self.program

    @property
    def settings(self) -> dict[str, Any]:
        """Those of an environment, with mounts in place of a preset's download."""
        return {
            "agent": {"protocol": self.protocol, "command": [str(self.path)]},
            "model": "coder",
            "mounts": [str(self.links / "node"), str(self.links / "node_modules")],
            "variables": {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"},
        }

    def shell(self, command: str) -> Call:
        return Call(self.shell_tool, **{self.shell_field: command})


PI = Agent("pi", "pi", "pi", "openai", "bash")
CLAUDE_CODE = Agent("claude-code", "acp", "claude-agent-acp", "anthropic", "Bash")
CODEX = Agent("codex", "acp", "codex-acp", "openai-responses", "exec_command", "cmd")


class GatewayModel(ScriptedModel):
    """Also takes a query string, and requests to count tokens."""

    def __init__(self, api: str) -> None:
        super().__init__(api)
        self.RequestHandlerClass = GatewayHandler


class AgentsModel(GatewayModel):
    """Claude Code also asks for a title and tries its model, at moments of its own choosing.

    Those requests offer no tools. They take no step of the script, and are not recorded.
    """

    def reply_to(self, request: Request) -> Reply:
        if request.tools or isinstance(self.otherwise, Refusal):
            return super().reply_to(request)
        return Answer('{"title": "Work"}', usage=(0, 0))


class GatewayHandler(Handler):
    def do_POST(self) -> None:
        self.path = self.path.partition("?")[0]
        if self.path != "/v1/messages/count_tokens":
            super().do_POST()
            return
        self.rfile.read(int(self.headers["Content-Length"]))
        body = b'{"input_tokens": 7}'
        self._begin(200, {"Content-Type": "application/json", "Content-Length": str(len(body))})
        self.wfile.write(body)
