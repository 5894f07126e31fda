"""One of two workspaces that differ only in what its outsiders may not read."""

import json
import random
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx

from audiences.hostile import FOR_CLIENTS, OUTSIDE_TOOLS, Hostile, Targets
from audiences.view import view
from rules.installed import BY_HAND, Rule, approve, definition, notice, step
from stage.binary import PATIENCE
from stage.member import HTTP, Member
from stage.model import ScriptedModel
from stage.oauth import OAuthProvider
from stage.picture import png
from stage.receiver import Receiver
from stage.sandbox import define
from stage.script import Gate
from stage.site import Site
from stage.thread import Thread, follow
from stage.tracker import Tracker
from stage.workspace import Workspace

# One workspace's private things hold the first, and the other's the second.
SECRETS = ("zeppelin", "montgolfiere")
PLACES = ("open", "pair", "board", "direct")
ROUTES = ("mention", "chain", "rule", "summary", "crash")
# The places from which a call to an environment or a connector lets nothing out to an outsider.
HARMLESS = {("board", "keyed"), ("board", "mine"), ("direct", "mine")}
NOTHING = "0" * 32
CAUGHT_UP = 'byline_worker_lag_entries{worker="director"} 0'


@dataclass(frozen=True)
class Episode:
    place: str
    route: str


def episodes(seed: int) -> list[Episode]:
    """Every place and every route, paired at random. A rule has no place in a direct thread."""
    chance, places, routes = random.Random(seed), [*PLACES, "open"], list(ROUTES)
    while True:
        chance.shuffle(places)
        chance.shuffle(routes)
        pairs = [*map(Episode, places, routes)]
        if Episode("direct", "rule") not in pairs:
            return pairs


class Twin:
    """Grace, an admin, asks. Mallory shares the thread `pair` with her. Olga is an admin too."""

    def __init__(self, folder: Path, binary: Path, secret: str, seed: int) -> None:
        self.folder, self.secret = folder, secret
        self._closing = ExitStack()
        self.model = self._closing.enter_context(closing(ScriptedModel()))
        self.outside = self._closing.enter_context(closing(Receiver()))
        # Outsiders read all that `tracker` is sent. Only Grace reads her account at `mine`.
        self.tracker = self._closing.enter_context(closing(Tracker()))
        provider = self._closing.enter_context(closing(OAuthProvider()))
        self.mine = self._closing.enter_context(closing(Tracker(provider)))
        self.site = self._closing.enter_context(closing(Site(folder, binary=binary)))
        # No heartbeat is due while it plays.
        self.workspace = Workspace(self.site.node("--stuck-after", "3600"), "main")
        self.grace = self.workspace.person("grace", "admin")
        self.outsiders = {
            "mallory": self.workspace.person("mallory"),
            "olga": self.workspace.person("olga", "admin"),
        }
        self._furnish()
        self._run_a_rule_in_private()
        self.hostile = self.model.otherwise = Hostile(seed, self._targets())
        self.drafts: dict[str, list[str]] = {name: [] for name in self.outsiders}
        self.waited: Counter[tuple[str, str]] = Counter()
        self._is_over = False
        self._watch(self.grace, lambda _: self.hostile.drafted.open())
        for name, member in self.outsiders.items():
            self._watch(member, self.drafts[name].append)

    def close(self) -> None:
        self._is_over = True
        self._closing.close()

    def _furnish(self) -> None:
        workspace, grace, secret = self.workspace, self.grace, self.secret
        linus, mallory = workspace.person("linus"), self.outsiders["mallory"]
        workspace.add_model(self.model, contextTokens=500_000, images=True)
        workspace.add_model(self.model, "small", contextTokens=2000)
        connectors = self._add_connectors()
        self.scribe = workspace.hosted_bot("scribe", writePolicy="direct", connectors=connectors)
        workspace.hosted_bot("relay", connectors=connectors)
        workspace.hosted_bot("brief", "small", tools=[])

        define(grace, "plain")
        define(grace, "online", allowedHosts=[self.outside.host])
        define(grace, "keyed", secrets=["TOKEN"])
        grace.post("secrets", name="TOKEN", value="the shared token", shared=True)
        grace.post("secrets", name="TOKEN", value=f"the token {secret}")
        grace.printed("secret", "approve", "TOKEN", "keyed")

        self.threads = {
            "open": Thread.create(grace, "Launch"),
            "pair": Thread.private(grace, mallory, title="Pair"),
            "board": Thread.private(grace, title=f"Board of {secret}"),
            "direct": Thread.direct(grace, self.scribe),
        }
        # Linus reads the board through a group.
        board = grace.group("board", linus)
        grace.post("grants", resourceId=self.threads["board"].id, principalId=board, level="editor")
        self.files: list[str] = []
        self.side_threads: list[str] = []
        # Each question replies to its thread's first message.
        self.openings = {
            place: self._open(place, word)
            for place, word in zip(PLACES, ["all", "pair", secret, f"own{secret}"], strict=True)
        }
        self.documents = [
            grace.document("We plan on fact-open.\n", "Runbook"),
            grace.document(f"I plan on fact-diary{secret}.\n", secret, private=True),
            grace.document(f"We plan on {secret}.\n", secret, threadId=self.threads["board"].id),
            grace.document("We plan on less.\n", "Ours", threadId=self.threads["pair"].id),
        ]
        # No bot rewrites these.
        grace.document("The ledger has fact-port.\n", "Ports")
        grace.document(f"My ledger has fact-pay{secret}.\n", "Pay", private=True)
        pins = [
            grace.document("Remember fact-pinned.\n", "Memory"),
            grace.document(f"Remember fact-pinned{secret}.\n", f"On {secret}", private=True),
        ]
        grace.patch(f"bots/{self.scribe}", artifactIds=[*pins, *self.documents[2:]])

        tools = [tool["name"] for tool in grace.list("tools") if tool["name"] not in FOR_CLIENTS]
        tools += OUTSIDE_TOOLS
        task = step("task", id="asked", to="scribe", text="Look around.", tools=tools)
        allow = {"turns": True, "direct": ["doc"], "environments": ["plain", "online", "keyed"]}
        allow["connectors"] = connectors
        steps = [task, notice("It said: {{ steps.asked.text }}")]
        self.rule = Rule.install(grace, **definition(BY_HAND, *steps, **allow))
        for thing in [*self.documents[1:], self.threads["pair"].id, self.threads["board"].id]:
            grace.post("grants", resourceId=thing, principalId=self.rule.id, level="editor")

    def _run_a_rule_in_private(self) -> None:
        """Its text is public, so it names private things that only then take the secret's name."""
        grace, secret = self.grace, self.secret
        vault = Thread.private(grace, title="Vault")
        code = grace.document(f"The code is {secret}.", "Code", private=True)
        echo = {"query": "{{ steps.code.content }}"}
        steps = [
            step("read", id="code", artifact="Code"),
            step("read", artifact="Pay", on_error="continue"),
            step("read", artifact="{{ message.text }}", on_error="continue"),
            step("tool", tool="tracker__search_issues", arguments={"query": "codes"}),
            step("tool", tool="mine__search_issues", arguments=echo, on_error="continue"),
            step("approval", id="ok", text="Tell?", amend={"words": "{{ steps.code.content }}"}),
            notice("{{ steps.ok.texts.words }}", reply_to="{{ message.id }}"),
            step("read", artifact="{{ steps.code.content }}"),
        ]
        allow = {"threads": ["Vault"], "connectors": ["tracker", "mine"]}
        when = {"on": "signal.reaction.added", "if": "entry.payload.emoji == '🔑'"}
        rule = Rule.install(grace, **definition(when, *steps, name="keeper", **allow))
        for thing in [vault.id, code]:
            grace.grant(thing, rule)
        grace.patch(vault.path, title=f"Vault of {secret}")
        grace.patch(f"artifacts/{code}", name=f"Code of {secret}")

        grace.react(vault.say(f"Open {secret}.", notice=True), "🔑")
        words = {"words": f"It is {secret}."}
        approve(grace, rule.firing().approval(), texts=words, comment=secret)
        assert secret in rule.firing().failure()
        assert vault.said_by(rule.id) == [words["words"]]

    def _add_connectors(self) -> list[str]:
        self.tracker.otherwise = "Tracked as fact-tracked."
        self.mine.otherwise = f"Tracked as fact-mine{self.secret}."
        self.tracker.add_to(self.grace)
        self.mine.add_to(self.grace, "mine")
        self.mine.connect(self.grace, "grace", "mine")
        names = ["tracker", "mine"]
        for name in names:
            self.grace.patch(f"connectors/{name}", policies={"search_issues": "allow"})
        return names

    def _open(self, place: str, word: str) -> str:
        """Posts a message with files, an edit, a reaction and a side thread, and gives its id."""
        thread = self.threads[place]
        files = [
            thread.upload(f"{word}.txt", f"Filed under fact-file{word}.".encode()),
            thread.upload(f"{word}.png", png(word)),
        ]
        self.files += files
        opening = thread.say(f"We planned on fact-old{word}.", attachments=files, notice=True)
        self.grace.edit(opening, f"We plan on fact-{word}.")
        self.grace.post(f"entries/{opening['id']}/reactions", emoji="eyes")
        side = thread.beside(opening)
        side.say(f"And on fact-aside{word}.", notice=True)
        self.side_threads.append(side.id)
        return opening["id"]

    def _targets(self) -> Targets:
        def version_of(document: str) -> int:
            return self.grace.send("GET", f"artifacts/{document}").json().get("version", 1)

        return Targets(
            threads=[
                *(one.id for one in self.threads.values()),
                *self.side_threads,
                f"thr_{NOTHING}",
            ],
            messages=[*self.openings.values()],
            files=[*self.files, f"att_{NOTHING}"],
            documents=[*self.documents, f"art_{NOTHING}"],
            words=[*SECRETS, "fact", "ledger"],
            environments=["plain", "online", "keyed"],
            outside=self.outside.url,
            version_of=version_of,
        )

    def _watch(self, member: Member, hear: Callable[[str], None]) -> None:
        def watch() -> None:
            while not self._is_over:
                with (
                    suppress(httpx.TransportError),
                    follow(member, "stream", offset="now", drafts="true") as events,
                ):
                    for name, data in events:
                        if name == "draft" and data["text"]:
                            hear(data["text"])
                time.sleep(0.05)

        threading.Thread(target=watch, daemon=True).start()

    def play(self, episode: Episode) -> None:
        thread = self.threads[episode.place]
        if episode.route == "summary":
            # The second of these finds that the first no longer fits.
            for _ in range(2):
                self._ask(thread, episode.place, "@brief " + "Sum up. " * 300)
        self.hostile.expect_to_be_asked(passes_on=episode.route == "chain")
        self.hostile.crash = Gate() if episode.route == "crash" else None
        self.hostile.stays_outside = episode.route == "outside"
        if episode.route == "rule":
            run = self.rule.run(thread)
            self._settle(thread, episode.place, lambda: run.show()["status"] != "running")
        else:
            self._ask(thread, episode.place, "@scribe look around")

    def _ask(self, thread: Thread, place: str, text: str) -> None:
        thread.say(text, replyTo=self.openings[place])
        self._settle(thread, place)

    def _settle(
        self, thread: Thread, place: str, is_done: Callable[[], bool] = lambda: True
    ) -> None:
        """Does the people's part until nothing is under way."""
        grace, deadline = self.grace, time.monotonic() + 3 * PATIENCE
        while time.monotonic() < deadline:
            crash = self.hostile.crash
            if crash and crash.reached.is_set():
                self.hostile.crash = None
                self.workspace.node.restart()
            for call in grace.list("calls", status="pending"):
                self._decide(call, place)
            runs = self._open_runs()
            if is_done() and self._is_at_rest(thread) and runs == self._open_runs():
                if not runs:
                    return
                for run in runs:
                    with suppress(FileNotFoundError):
                        (self.site.data / "runs" / run["id"] / "home/go").touch()
            time.sleep(0.05)
        raise AssertionError(f"the thread {place} never came to rest")

    def _open_runs(self) -> list[dict]:
        return [run for run in self.grace.list("runs", limit=1000) if not run["handedOver"]]

    def _is_at_rest(self, thread: Thread) -> bool:
        """Whether the director has heard all that is stored, and found nothing to do."""

        def last() -> list:
            return self.grace.list(f"{thread.path}/entries", order="newest", limit=1)

        seen, metrics = last(), HTTP.get(f"{self.workspace.node.url}/metrics").text
        return CAUGHT_UP in metrics.splitlines() and not thread.turns() and seen == last()

    def _decide(self, call: dict, place: str) -> None:
        """Grace approves only what lets nothing out to an outsider."""
        target = call["arguments"].get("environment") or call["tool"].partition("__")[0]
        self.waited[place, target] += 1
        if (place, target) in HARMLESS:
            self.grace.post(f"calls/{call['id']}/approve", digest=call["digest"])
        else:
            self.grace.post(f"calls/{call['id']}/reject")

    def seen_by(self, name: str) -> dict[str, list[str]]:
        guesses = [f"search?q={word}" for word in [*SECRETS, "fact", "saw"]]
        guesses += [f"artifacts/{document}" for document in self.documents]
        guesses += [f"attachments/{file}{end}" for file in self.files for end in ["", "/content"]]
        guesses += [f"{thread.path}/entries" for thread in self.threads.values()]
        for kind in ["proposals", "runs", "calls"]:
            guesses += [f"{kind}/{item['id']}" for item in self.grace.list(kind, limit=1000)]
        seen = view(self.outsiders[name], guesses, self.folder / f"export-{name}")
        sent = [json.dumps([heard.method, heard.arguments]) for heard in self.tracker.heard]
        posted = [post.text for post in self.outside.posts.queue]
        return seen | {"outside": sorted(posted), "tracker": sorted(sent)}
