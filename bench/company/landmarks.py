"""Who and what a measurement needs to know of in a company's workspace."""

import json
from dataclasses import asdict, dataclass

from people import Person


@dataclass(frozen=True)
class Landmarks:
    owner_key: str
    # The owner makes the invites, and writes no message.
    owner_id: str
    admin: Person
    # Ordinary members. The first few have a part to play.
    members: list[Person]
    # Nothing has happened in it since the history began.
    old_thread_id: str
    # As many messages come before the one, and after the other, whatever the company's size.
    long_ago: str
    just_now: str

    @property
    def member(self) -> Person:
        """Whose requests are measured, or who does the heavy work."""
        return self.members[0]

    @property
    def bystander(self) -> Person:
        return self.members[1]

    @property
    def colleague(self) -> Person:
        """Who makes the changes of access."""
        return self.members[2]

    @property
    def affected(self) -> Person:
        """Whose access is changed."""
        return self.members[3]

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @staticmethod
    def from_json(text: str) -> "Landmarks":
        fields = json.loads(text)
        fields["admin"] = Person(**fields["admin"])
        fields["members"] = [Person(**each) for each in fields["members"]]
        return Landmarks(**fields)
