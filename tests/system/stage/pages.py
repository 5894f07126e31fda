"""Reading every page of a tool's result, as a model or as a member."""

import json
from collections.abc import Iterator
from typing import Any

from stage.member import Member
from stage.request import Request
from stage.script import Call, Reply

Page = dict[str, Any]


def onward(page: Page) -> dict[str, Any] | None:
    """The argument that asks for the page after this one."""
    if page.get("nextOffset") is not None:
        return {"offset": page["nextOffset"]}
    return {"after": page["next"]} if page.get("next") else None


def pages(member: Member, tool: str, **arguments: Any) -> Iterator[Page]:
    more = {}
    while more is not None:
        page = member.post(f"tools/{tool}", **arguments | more)
        yield page
        more = onward(page)


class PageReader:
    """A model that calls one tool until no page is left. It keeps each page as it first saw it."""

    def __init__(self, tool: str, **arguments: Any) -> None:
        self.tool, self.arguments = tool, arguments
        self.pages: list[Page] = []

    def __call__(self, request: Request) -> Reply:
        more = {}
        if results := request.result_texts:
            try:
                self.pages.append(json.loads(results[-1]))
            except json.JSONDecodeError:
                return "That page was cut short."
            more = onward(self.pages[-1])
        return "Read it all." if more is None else Call(self.tool, **self.arguments | more)

    def joined(self, field: str) -> str:
        return "".join(page[field] for page in self.pages)


def size(request: Request) -> int:
    """The bytes of text that a model reads: its messages, its own calls and its tools."""

    def compact(value: Any) -> str:
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"))

    texts = [compact(request.body.get("tools", []))]
    texts += [compact(message.get("tool_calls", [])) for message in request.messages]
    texts += [
        text for role in ["system", "user", "assistant", "tool"] for text in request.texts(role)
    ]
    return len("".join(texts).encode())
