"""One request to a model, as a test reads it."""

import base64
import json
from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]

TEXT_TYPES = {"text", "input_text", "output_text"}


@dataclass(frozen=True)
class Request:
    """Its properties read the same in every format."""

    headers: dict[str, str]
    body: Json
    path: str

    @property
    def text(self) -> str:
        return json.dumps(self.body)

    @property
    def messages(self) -> list[Json]:
        """In the Responses format, these include calls, their results and reasoning."""
        return list(self.body["input" if "input" in self.body else "messages"])

    @property
    def system(self) -> str:
        apart = [block["text"] for block in as_blocks(self.body.get("system"))]
        return "\n".join(apart + self.texts("system") + self.texts("developer"))

    @property
    def lines(self) -> list[Json]:
        """Others' messages, each under its label."""
        lines = [line for text in self.texts("user") for line in text.split("\n")]
        return [json.loads(line) for line in lines if line]

    @property
    def tools(self) -> set[str]:
        return set(self.schemas)

    @property
    def schemas(self) -> dict[str, Json]:
        """That of each tool's arguments, by the tool's name."""
        tools = [tool.get("function", tool) for tool in self.body.get("tools", [])]
        return {tool["name"]: tool.get("parameters", tool.get("input_schema")) for tool in tools}

    @property
    def may_call_tools(self) -> bool:
        return bool(self.tools) and self.body.get("tool_choice") not in ("none", {"type": "none"})

    @property
    def output_cap(self) -> int | None:
        names = ["max_tokens", "max_completion_tokens", "max_output_tokens"]
        return next((self.body[name] for name in names if name in self.body), None)

    @property
    def effort(self) -> str | None:
        nested = self.body.get("reasoning") or self.body.get("output_config") or {}
        return self.body.get("reasoning_effort", nested.get("effort"))

    @property
    def results(self) -> list[Any]:
        """What the turn's tool calls have returned so far."""
        return [json.loads(text) for text in self.result_texts]

    @property
    def result_texts(self) -> list[str]:
        contents = [m["content"] for m in self.messages if m.get("role") == "tool"]
        contents += [m["output"] for m in self.messages if m.get("type") == "function_call_output"]
        contents += [b["content"] for b in self.blocks("user") if b["type"] == "tool_result"]
        return ["".join(b.get("text", "") for b in as_blocks(content)) for content in contents]

    @property
    def images(self) -> list[bytes]:
        blocks = [
            inner
            for block in self.blocks("user")
            for inner in (as_blocks(block["content"]) if "content" in block else [block])
        ]
        return [base64.b64decode(data) for data in map(image_data, blocks) if data]

    def texts(self, role: str) -> list[str]:
        return [block["text"] for block in self.blocks(role) if block["type"] in TEXT_TYPES]

    def blocks(self, role: str) -> list[Json]:
        contents = [m.get("content") for m in self.messages if m.get("role") == role]
        return [block for content in contents for block in as_blocks(content)]


def as_blocks(content: str | list[Json] | None) -> list[Json]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content or []


def image_data(block: Json) -> str | None:
    """The base64 of a block that is an image."""
    match block:
        case {"type": "image", "source": {"data": str(data)}}:
            return data
        case {"image_url": {"url": str(url)}} | {"image_url": str(url)}:
            return url.partition(";base64,")[2]
    return None
