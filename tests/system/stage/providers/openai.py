"""OpenAI, whose current models take tools in the Responses format only."""

from collections.abc import Iterator
from typing import ClassVar

from stage import wire
from stage.providers.base import Provider, faults_of_tools, unknown_fields
from stage.providers.prompt import prompt, tokens
from stage.request import Json, Request
from stage.responses import responses
from stage.script import Answer, Refusal

CHAT, RESPONSES = "/v1/chat/completions", "/v1/responses"
COMMON = "model stream stream_options store tools tool_choice parallel_tool_calls prompt_cache_key"
FIELDS = {
    CHAT: f"{COMMON} messages max_tokens max_completion_tokens reasoning_effort",
    RESPONSES: f"{COMMON} input instructions max_output_tokens reasoning include truncation text",
}
MOST_TOOLS = 128
OVERFLOW = (
    "Your input exceeds the context window of this model. Please adjust your input and try again."
)


def invalid(message: str, param: str = "input", code: str | None = None) -> Refusal:
    return Refusal(400, message, details={"param": param, "code": code})


class OpenAI(Provider):
    provider = "openai"
    default_api = "openai-responses"
    paths = (CHAT, RESPONSES)
    model = "gpt-6.2-sol"
    window = 922_000
    prices: ClassVar = {
        "inputPrice": 2,
        "cachedInputPrice": 0.10,
        "cacheWritePrice": 2.50,
        "outputPrice": 10,
    }

    def look_up(self, request: Request) -> Json | Refusal:
        if request.path == "/v1/models":
            return {"object": "list", "data": [{"id": self.model, "object": "model"}]}
        return super().look_up(request)

    def error_body(self, refusal: Refusal) -> object:
        error = {"message": refusal.message, "type": "invalid_request_error"}
        return {"error": error | {"param": None, "code": None} | refusal.details}

    def stream(self, request: Request, answer: Answer) -> Iterator[wire.Frame]:
        if request.path == CHAT:
            return wire.openai(answer)
        if not self.thought:
            return responses(answer)
        reasoning = {
            "type": "reasoning",
            "id": wire.new_id("rs"),
            "summary": [{"type": "summary_text", "text": self.thought}],
            "encrypted_content": self.issue("gAAAA"),
        }
        return responses(answer, reasoning)

    def objections(self, request: Request) -> Iterator[Refusal]:
        if not self.has_key(request):
            yield Refusal(401, "Incorrect API key provided.", details={"code": "invalid_api_key"})
        if (name := request.body["model"]) != self.model:
            status = 404 if request.path == CHAT else 400
            message = f"The requested model '{name}' does not exist."
            yield Refusal(status, message, details={"param": "model", "code": "model_not_found"})
        for field in unknown_fields(request, FIELDS[request.path]):
            yield invalid(f"Unknown parameter: '{field}'.", field, "unknown_parameter")
        if len(request.body.get("prompt_cache_key", "")) > 64:
            yield invalid("Invalid 'prompt_cache_key': string too long.", "prompt_cache_key")
        yield from self._tool_objections(request)
        if request.path == CHAT:
            yield from self._chat_objections(request)
        else:
            yield from self._responses_objections(request)
            yield from self._item_objections(request.messages)
        if tokens(prompt(request)) > self.window:
            yield invalid(OVERFLOW, code="context_length_exceeded")

    def _tool_objections(self, request: Request) -> Iterator[Refusal]:
        faults = [*faults_of_tools(request)]
        if len(request.tools) > MOST_TOOLS:
            faults.append(f"Invalid 'tools': array too long. Expected at most {MOST_TOOLS}.")
        for name, schema in request.schemas.items():
            if any(one.get("type") == "array" and "items" not in one for one in within(schema)):
                faults.append(f"Invalid schema for function '{name}': array schema missing items.")
        return (invalid(fault, "tools", "invalid_function_parameters") for fault in faults)

    def _chat_objections(self, request: Request) -> Iterator[Refusal]:
        if request.tools:
            message = (
                f"Function tools with reasoning_effort are not supported for {self.model} in "
                "/v1/chat/completions. To use function tools, use /v1/responses or set "
                "reasoning_effort to 'none'."
            )
            yield invalid(message, "reasoning_effort")
        if "max_tokens" in request.body:
            message = (
                "Unsupported parameter: 'max_tokens' is not supported with this model. "
                "Use 'max_completion_tokens' instead."
            )
            yield invalid(message, "max_tokens", "unsupported_parameter")

    def _responses_objections(self, request: Request) -> Iterator[Refusal]:
        if request.body.get("include") and not self.thought:
            yield invalid("Encrypted content is not supported with this model.", "include")
        if request.body.get("max_output_tokens", 16) < 16:
            message = "Invalid 'max_output_tokens': integer below minimum value."
            yield invalid(message, "max_output_tokens")
        if any("name" not in tool for tool in request.body.get("tools", [])):
            yield invalid("Missing required parameter: 'tools[0].name'.", "tools")
        for item in request.messages:
            is_answer = item.get("role") == "assistant"
            types = ("output_text", "refusal") if is_answer else ("input_text", "input_image")
            parts = item["content"] if isinstance(item.get("content"), list) else []
            for part in parts:
                if part["type"] not in types:
                    yield invalid(f"Invalid value: '{part['type']}'. Supported values: {types}.")

    def _item_objections(self, items: list[Json]) -> Iterator[Refusal]:
        has_reasoned = False
        for item, following in zip(items, [*items[1:], {}], strict=True):
            name = f"Item '{item.get('id')}' of type '{item.get('type')}' was provided without its"
            if item.get("type") == "reasoning":
                has_reasoned = True
                if "encrypted_content" not in item:
                    yield Refusal(404, f"Item with id '{item['id']}' not found.")
                if item["encrypted_content"] not in self.opaque:
                    message = "The encrypted content could not be verified."
                    yield invalid(message, code="invalid_encrypted_content")
                if following.get("type") not in ("message", "function_call"):
                    yield invalid(f"{name} required following item.")
            elif item.get("type") == "function_call":
                if "id" in item and self.thought and not has_reasoned:
                    yield invalid(f"{name} required 'reasoning' item.")
            elif item.get("role") != "assistant":
                has_reasoned = False
        calls, outputs = call_ids(items, "function_call"), call_ids(items, "function_call_output")
        for call in calls - outputs:
            yield invalid(f"No tool output found for function call {call}.")
        for call in outputs - calls:
            yield invalid(f"No tool call found for function call output with call_id {call}.")


def within(schema: Json) -> Iterator[Json]:
    """A schema, and those of its fields, items and branches."""
    yield schema
    fields = schema.get("properties", {}).values()
    for inner in [*fields, schema.get("items"), *schema.get("anyOf", [])]:
        if isinstance(inner, dict):
            yield from within(inner)


def call_ids(items: list[Json], of_type: str) -> set[str]:
    return {item["call_id"] for item in items if item.get("type") == of_type}
