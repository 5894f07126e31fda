"""A scripted model for each provider, built from its documented behaviour and others' captures."""

from stage.providers.anthropic import Anthropic
from stage.providers.base import Provider
from stage.providers.deepseek import DeepSeek
from stage.providers.gemini import Gemini
from stage.providers.ollama import Ollama
from stage.providers.openai import OpenAI
from stage.providers.openrouter import OpenRouter

PROVIDERS: dict[str, type[Provider]] = {
    stand_in.provider: stand_in
    for stand_in in (OpenAI, Anthropic, Gemini, DeepSeek, OpenRouter, Ollama)
}
