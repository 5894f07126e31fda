"""Work that goes through much of the log, or makes the workers do so."""

import json
from functools import partial

import prose
import wire
from company.folders import Company
from settings import Settings
from stalls.work import Work

PREVIEWS = 4
NAMES_A_MESSAGE = 120


def previews(company: Company, _: Settings) -> Work:
    """The condition has no phrase by which to skip a chat, and none meets it."""
    when = {"on": "chat", "if": f"size(entry.payload.text) > {prose.CHAT_BYTES}"}
    rule = {"name": "long", "when": when, "steps": [{"do": "notice", "text": "That was long."}]}
    draft = {"source": json.dumps(rule), "since": company.landmarks.long_ago}
    admin = company.client(company.landmarks.admin)
    requests = [admin.posting("rule-drafts/preview", draft) for _ in range(PREVIEWS)]
    return partial(wire.at_once, requests)


def mentions(company: Company, settings: Settings) -> Work:
    member = company.client(company.landmarks.member)
    text = " ".join(f"@{each.name}" for each in company.landmarks.members[-NAMES_A_MESSAGE:])
    chats = [{"type": "chat", "text": text}] * settings.size(200, quick=5)
    return member.posting(f"threads/{member.new_thread().id}/entries", chats).call


def redaction(company: Company, _: Settings) -> Work:
    member = company.client(company.landmarks.member)
    pasted = prose.chat("The password for staging is correct horse battery staple")
    (entry,) = member.post(f"threads/{member.new_thread().id}/entries", pasted)["items"]
    return company.client(company.landmarks.admin).posting(f"entries/{entry['id']}/redact", {}).call


def reindex(company: Company, _: Settings) -> Work:
    return partial(company.installed.admin, "reindex")
