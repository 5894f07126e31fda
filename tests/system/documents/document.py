"""An artifact, as one member sees it."""

from dataclasses import dataclass, replace
from typing import Any

from stage.member import Member


@dataclass(frozen=True)
class Document:
    member: Member
    id: str

    @classmethod
    def create(cls, member: Member, content: Any, **more: Any) -> "Document":
        """A string makes a `doc`, and anything else `data`."""
        usual = {"kind": "doc" if isinstance(content, str) else "data", "name": "notes"}
        return cls(member, member.post("artifacts", content=content, **usual | more)["id"])

    @property
    def path(self) -> str:
        return f"artifacts/{self.id}"

    def by(self, member: Member) -> "Document":
        return replace(self, member=member)

    def show(self, **query: Any) -> dict[str, Any]:
        return self.member.get(self.path, **query)

    def content(self, **query: Any) -> Any:
        return self.show(**query)["content"]

    def revisions(self) -> list[dict[str, Any]]:
        return self.member.list(f"{self.path}/revisions", limit=1000)

    def edit(self, content: Any, base: int | None = None) -> int:
        """Saves it against `base`, or else the latest version, and gives the new one."""
        base = base or self.show()["version"]
        return self.member.post(f"{self.path}/edits", baseVersion=base, content=content)["version"]

    def propose(self, content: Any, base: int = 1, **more: Any) -> str:
        """Gives the proposal's path."""
        change = {"artifactId": self.id, "baseVersion": base, "content": content}
        return f"proposals/{self.member.post('proposals', **change, **more)['id']}"

    def merge(self, content: Any, *choices: str) -> dict[str, Any]:
        """Merges an edit of the first version with the latest."""
        asked = {"baseVersion": 1, "currentVersion": self.show()["version"], "choices": choices}
        return self.member.post(f"{self.path}/merge", content=content, **asked)

    def blame(self) -> list[tuple[str, str]]:
        """Each line, with the id of whoever wrote it."""
        spans = self.member.list(f"{self.path}/blame")
        return [(line, span["authorId"]) for span in spans for line in span["lines"]]

    def authors(self) -> list[str]:
        return [author for _, author in self.blame()]
