"""Fills a new workspace with a company's people, threads, documents and history."""

import json
import random
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

import bulk
import model
import people
import prose
import streams
import wire
from company import words
from company.landmarks import Landmarks
from company.size import Size
from people import Person
from prose import Prose
from settings import BenchError, Settings
from wire import Request
from workspace import BOT, Workspace

PRIVATE_THREADS = 0.6
PRIVATE_DOCUMENTS = 0.25
REVIEWED_DOCUMENTS = 0.25
PROPOSALS_BY_THE_BOT = 0.3
MESSAGES_THAT_MENTION = 0.01

GRANTEES = 5
REVIEWERS = 2
PINNED_THREADS = 5
PROPOSALS_A_TURN = 3
MESSAGES_A_BATCH = 5
DOCUMENT_BYTES = 2048

# The history comes in stretches, each with its share of the proposals and one rare word.
STRETCHES = 10
OLD_THREAD_MESSAGES = 60
MESSAGES_LONG_AGO = 500
# Fewer than a page, so that a query for them cannot end by filling one.
MESSAGES_JUST_NOW = 20


@dataclass(frozen=True)
class Resource:
    """A thread or a document."""

    id: str
    private: bool
    # Its maker comes first.
    editors: list[Person]


def build(workspace: Workspace, owner_key: str, size: Size, settings: Settings) -> Landmarks:
    with model.serving() as stand_in:
        workspace.add_bot(stand_in.url)
        workspace.add_rules(settings.rules)
        (admin,) = people.join(workspace, 1, "admin")
        members = people.join(workspace, size.members - 2)
        builder = _Builder(workspace, stand_in, members, size)

        old_thread_id = builder.write_old_thread()
        builder.be_refused()
        builder.converse(MESSAGES_LONG_AGO)
        long_ago = _moment()
        for _ in range(STRETCHES):
            builder.propose(size.proposals // STRETCHES)
            builder.converse((size.messages - MESSAGES_LONG_AGO) // STRETCHES)
            builder.say_the_rare_word()
        builder.pin_threads()
        just_now = _moment()
        builder.converse(MESSAGES_JUST_NOW)
        workspace.catch_up()

    owner_id = json.loads(workspace.get("me").body)["id"]
    return Landmarks(owner_key, owner_id, admin, members, old_thread_id, long_ago, just_now)


class _Builder:
    def __init__(
        self, workspace: Workspace, stand_in: model.Model, members: list[Person], size: Size
    ) -> None:
        self._workspace, self._stand_in = workspace, stand_in
        self._members, self._measured = members, members[0]
        self._random, self._prose = random.Random(words.SEED), Prose(words.SEED)
        self._threads = self._make_threads(size.threads)
        self._open_threads = [thread for thread in self._threads if not thread.private]
        self._documents = self._make_documents(size.documents)

    def write_old_thread(self) -> str:
        author = self._members[-1]
        thread = author.at(self._workspace).new_thread()
        streams.fill(thread.entries, OLD_THREAD_MESSAGES)
        return thread.id

    def be_refused(self) -> None:
        for member in self._members:
            client = member.at(self._workspace)
            with suppress(wire.StatusError):
                client.get("audit")
            with suppress(wire.StatusError):
                client.post("invites", {"role": "member"})

    def converse(self, messages: int) -> None:
        threads = self._random.choices(self._threads, k=messages // MESSAGES_A_BATCH)
        bulk.write(map(self._batch_in, threads))

    def say_the_rare_word(self) -> None:
        thread = self._random.choice(self._open_threads)
        chat = prose.chat(f"{words.RARE} {self._prose.phrase(50)}")
        self._by_an_editor(thread, f"threads/{thread.id}/entries", chat).call()

    def propose(self, count: int) -> None:
        turns = round(count * PROPOSALS_BY_THE_BOT / PROPOSALS_A_TURN)
        for _ in range(turns):
            self._ask_the_bot_to_propose()
        documents = self._random.choices(self._documents, k=count - turns * PROPOSALS_A_TURN)
        bulk.write(self._by_an_editor(it, "proposals", self._rewrite(it)) for it in documents)

    def pin_threads(self) -> None:
        for thread in self._random.sample(self._open_threads, PINNED_THREADS):
            self._measured.at(self._workspace).patch(f"threads/{thread.id}/mark", {"pinned": True})

    def _make_threads(self, count: int) -> list[Resource]:
        bodies = [{"title": self._prose.phrase(4)} for _ in range(count)]
        return self._make("threads", bodies, PRIVATE_THREADS)

    def _make_documents(self, count: int) -> list[Resource]:
        bodies = [
            {"kind": "doc", "name": f"{self._prose.phrase(2)} {n}", "content": self._text()}
            for n in range(count)
        ]
        documents = self._make("artifacts", bodies, PRIVATE_DOCUMENTS)
        for document in self._random.sample(documents, round(count * REVIEWED_DOCUMENTS)):
            reviewers = [each.id for each in self._random.sample(document.editors, REVIEWERS)]
            maker = document.editors[0].at(self._workspace)
            maker.patch(f"artifacts/{document.id}", {"reviewerIds": reviewers})
        return documents

    def _make(self, path: str, bodies: list[dict[str, str]], share: float) -> list[Resource]:
        """Makes that share of them private, and grants each of those to a few members."""
        hidden = set(self._random.sample(range(len(bodies)), round(len(bodies) * share)))
        teams = [self._random.sample(self._members, GRANTEES) for _ in bodies]
        ids = bulk.create(
            teams[n][0].at(self._workspace).posting(path, {**body, "private": n in hidden})
            for n, body in enumerate(bodies)
        )
        made = [Resource(each, n in hidden, teams[n]) for n, each in enumerate(ids)]
        bulk.write(self._grant(it, to) for it in made if it.private for to in it.editors[1:])
        return made

    def _grant(self, resource: Resource, to: Person) -> Request:
        grant = {"resourceId": resource.id, "principalId": to.id, "level": "editor"}
        return resource.editors[0].at(self._workspace).posting("grants", grant)

    def _batch_in(self, thread: Resource) -> Request:
        chats = [prose.chat(self._message_in(thread)) for _ in range(MESSAGES_A_BATCH)]
        return self._by_an_editor(thread, f"threads/{thread.id}/entries", prose.batch(chats))

    def _message_in(self, thread: Resource) -> str:
        text = self._prose.phrase(50)
        if thread.private and self._measured not in thread.editors:
            text = f"{words.HIDDEN} {text}"
        if self._random.random() < MESSAGES_THAT_MENTION:
            text = f"@{self._someone_in(thread).name} {text}"
        return text

    def _ask_the_bot_to_propose(self) -> None:
        """By default, what a bot would edit becomes a proposal."""
        open_documents = [document for document in self._documents if not document.private]
        documents = self._random.sample(open_documents, PROPOSALS_A_TURN)
        self._stand_in.next_ending = model.calling(
            "edit_artifact", [self._rewrite(document) for document in documents]
        )
        asker = self._random.choice(self._members).at(self._workspace)
        thread = asker.thread(self._random.choice(self._open_threads).id)
        offset = streams.end_of(thread.stream)
        asker.post(f"threads/{thread.id}/entries", prose.chat(f"@{BOT} please tidy these"))
        settled = streams.await_answer(thread.stream, offset)
        calls = json.loads(asker.get(f"turns/{settled['turnId']}/calls").body)["items"]
        results = [call["result"] for call in calls]
        if sum("prp_" in result for result in results) != PROPOSALS_A_TURN:
            raise BenchError(f"the bot did not make its proposals: {results}")

    def _rewrite(self, document: Resource) -> dict[str, object]:
        return {"artifactId": document.id, "baseVersion": 1, "content": self._text()}

    def _text(self) -> str:
        return self._prose.document(DOCUMENT_BYTES)

    def _by_an_editor(self, resource: Resource, path: str, body: object) -> Request:
        return self._someone_in(resource).at(self._workspace).posting(path, body)

    def _someone_in(self, resource: Resource) -> Person:
        return self._random.choice(resource.editors if resource.private else self._members)


def _moment() -> str:
    """A time that no entry shares. The server counts in milliseconds."""
    time.sleep(0.005)
    now = datetime.now(UTC)
    time.sleep(0.005)
    return now.isoformat(timespec="milliseconds").replace("+00:00", "Z")
