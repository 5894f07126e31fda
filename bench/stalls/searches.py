"""Searches that are typed key by key, in several places at once."""

import time
from contextlib import ExitStack
from functools import partial

import tabs
import wire
from client import Client
from company import words
from company.folders import Company
from settings import Settings
from stalls.work import Work
from wire import Request

API_KEYS = 4
# The search page asks once the typing has paused for 200 ms.
KEYSTROKE_SECONDS = 0.25


def hidden_word(company: Company, _: Settings) -> Work:
    return partial(_type, _credentials(company), words.HIDDEN, "")


def recent_since(company: Company, _: Settings) -> Work:
    since = f"&since={company.landmarks.just_now}"
    return partial(_type, _credentials(company), words.COMMON, since)


def _credentials(company: Company) -> list[Client]:
    """One member's cookie, and some keys of theirs."""
    browser = company.client(company.landmarks.member)
    keys = [browser.post("keys", {"name": f"key-{n}"})["key"] for n in range(API_KEYS)]
    return [browser, *(browser.with_credential("Authorization", f"Bearer {key}") for key in keys)]


def _type(clients: list[Client], word: str, period: str) -> None:
    """Each keystroke abandons the search before it. Only the whole word's answer is read."""

    def searches(text: str) -> list[Request]:
        return [Request("GET", client.api.at(tabs.search(text) + period)) for client in clients]

    for length in range(1, len(word)):
        with ExitStack() as abandoned:
            for request in searches(word[:length]):
                request.send(abandoned.enter_context(request.to.connect()))
            time.sleep(KEYSTROKE_SECONDS)
    wire.at_once(searches(word))
