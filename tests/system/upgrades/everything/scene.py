"""Who and what takes part in making a release's data."""

from dataclasses import dataclass
from typing import Any

from stage.forge import Forge
from stage.member import Member
from stage.model import ScriptedModel
from stage.receiver import Receiver
from stage.site import Site
from stage.tracker import Tracker
from stage.workspace import Workspace


@dataclass(frozen=True)
class Scene:
    workspace: Workspace
    grace: Member
    linus: Member
    model: ScriptedModel
    forge: Forge
    # Ada's inbox is forwarded here.
    receiver: Receiver
    pager: Receiver
    push: Receiver
    # Connectors' servers: one with a shared secret, and one where each person has an account.
    desk: Tracker
    wiki: Tracker

    @property
    def ada(self) -> Member:
        return self.workspace.ada

    @property
    def site(self) -> Site:
        return self.workspace.node.site

    def particulars(self) -> dict[str, Any]:
        """What a later test needs in order to play these parts."""
        names = ["model", "receiver", "pager", "push", "desk", "wiki"]
        servers = {name: getattr(self, name) for name in names} | {"oauth": self.wiki.provider}
        people = {"grace": self.grace, "linus": self.linus}
        return {
            "people": {name: {"id": one.id, "key": one.token} for name, one in people.items()},
            "hosts": {name: server.host for name, server in servers.items()},
            "credentials": {
                "model": self.model.key,
                "desk": self.desk.secret,
                "refresh": self.wiki.provider.issued["ada"][-1],
                "push": self.grace.post("push/key")["publicKey"],
            },
        }
