"""What a client may ask. The request is built anew from the fields named here, and no others.

Those left out could multiply the bill (`n`, `service_tier`), pick a model that the admin did not
(OpenRouter's `models`), or make a provider fail in a way that would cool the model down.
"""

import re
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from bridge.ai.messages import Request
from bridge.ai.providers.dialects import CAP_NAMES
from bridge.ai.schemas import refuse_outside_links
from bridge.config.files import Config
from bridge.features.gateway import errors

AUTO = "auto"
MAX_ANSWER_TOKENS = 8192
MAX_MESSAGES = 2048
MAX_TOOLS = 128
MAX_STOPS = 16
MAX_NAME_LENGTH = 128

_NOT_IN_A_NAME = re.compile(r"[\s<|\\/>]")  # By OpenAI's rule.
_Name = Annotated[str, Meta(min_length=1, max_length=MAX_NAME_LENGTH)]
_Penalty = Annotated[float, Meta(ge=-2, le=2)]


class _Text(Struct, tag="text"):
    text: str


class _InputText(_Text, tag="input_text"):
    """The Responses API's names, which some clients send here too."""


class _OutputText(_Text, tag="output_text"):
    pass


class _Picture(Struct, omit_defaults=True):
    url: str
    detail: Literal["auto", "low", "high"] | None = None

    def __post_init__(self) -> None:
        # A local model server would fetch any address, or any file, from inside the network.
        if not self.url.startswith("data:image/") or ";base64," not in self.url[:50]:
            raise ValueError("Send an image itself, as data:image/png;base64,..., not a link")


class _Image(Struct, tag="image_url"):
    image_url: _Picture


class _InputImage(Struct, tag="input_image"):
    image_url: str | _Picture
    detail: Literal["auto", "low", "high"] | None = None


def _plain(part: _Text | _Image | _InputImage) -> _Text | _Image:
    if isinstance(part, _InputImage):
        url = part.image_url
        return _Image(_Picture(url, part.detail) if isinstance(url, str) else url)
    return _Text(part.text) if isinstance(part, _Text) else part


class _Called(Struct):
    name: _Name
    arguments: str = ""

    def __post_init__(self) -> None:
        self.arguments = self.arguments or "{}"
        try:
            msgspec.json.decode(self.arguments, type=dict)
        except (msgspec.DecodeError, RecursionError):
            raise ValueError("Expected `arguments` to be a JSON object, written as text") from None


class _ToolCall(Struct, tag="function", omit_defaults=True):
    id: str
    function: _Called
    extra_content: dict[str, Any] | None = None
    """Gemini wants its signatures back."""


class _Message(Struct, omit_defaults=True):
    role: Literal["system", "developer", "user", "assistant", "tool"]
    content: str | list[_Text | _InputText | _OutputText | _Image | _InputImage] | None = None
    name: Annotated[str, Meta(max_length=MAX_NAME_LENGTH)] | None = None
    tool_calls: list[_ToolCall] | None = None
    tool_call_id: str | None = None
    reasoning_content: str | None = None
    """DeepSeek wants it back with the results of the calls that it led to."""

    def __post_init__(self) -> None:
        if self.content is None and self.role != "assistant":
            raise ValueError("Expected `content`")
        if self.tool_calls and self.role != "assistant":
            raise ValueError("Only the role `assistant` has `tool_calls`")
        if (self.tool_call_id is None) == (self.role == "tool"):
            raise ValueError("The role `tool`, and no other, needs a `tool_call_id`")
        # From here on, the plainest form, which every model in the failover order takes.
        if self.role == "developer":
            self.role = "system"
        self.name = _NOT_IN_A_NAME.sub("_", self.name) if self.name else None
        if isinstance(self.content, list):
            self.content = [_plain(part) for part in self.content]
            texts = [part.text for part in self.content if isinstance(part, _Text)]
            if len(texts) == len(self.content):
                self.content = "\n".join(texts)
        self.tool_calls = self.tool_calls or None
        self.content = self.content or ""
        self.reasoning_content = self.reasoning_content if self.tool_calls else None


class _Function(Struct, omit_defaults=True):
    name: _Name
    description: str | None = None
    parameters: dict[str, Any] | None = None
    strict: bool | None = None

    def __post_init__(self) -> None:
        refuse_outside_links(self.parameters)


class _Tool(Struct, tag="function"):
    """Only the client's own functions: a provider's built-in tools cost extra and reach out."""

    function: _Function


class _Schema(Struct, omit_defaults=True):
    name: _Name | None = None
    description: str | None = None
    schema: dict[str, Any] | None = None
    strict: bool | None = None

    def __post_init__(self) -> None:
        refuse_outside_links(self.schema)


class _Format(Struct, omit_defaults=True):
    type: Literal["text", "json_object", "json_schema"]
    json_schema: _Schema | None = None

    def __post_init__(self) -> None:
        if self.type == "json_schema" and self.json_schema is None:
            raise ValueError("Expected `json_schema`")


class _StreamOptions(Struct):
    include_usage: bool | None = None


class _Params(Struct, kw_only=True):
    """These are passed on."""

    temperature: Annotated[float, Meta(ge=0, le=2)] | None = None
    top_p: Annotated[float, Meta(ge=0, le=1)] | None = None
    frequency_penalty: _Penalty | None = None
    presence_penalty: _Penalty | None = None
    seed: Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)] | None = None
    stop: str | Annotated[list[str], Meta(max_length=MAX_STOPS)] | None = None
    max_tokens: int | None = None
    max_completion_tokens: int | None = None
    response_format: _Format | None = None
    tool_choice: Literal["none", "auto", "required"] | _Tool | None = None
    parallel_tool_calls: bool | None = None


class ChatRequest(_Params, kw_only=True):
    messages: Annotated[list[_Message], Meta(min_length=1, max_length=MAX_MESSAGES)]
    model: str | None = None
    tools: Annotated[list[_Tool], Meta(max_length=MAX_TOOLS)] | None = None
    functions: list[Any] | None = None
    stream: bool | None = None
    stream_options: _StreamOptions | None = None

    def __post_init__(self) -> None:
        if self.functions:
            raise ValueError("`functions` is the old form, which is not served. Send `tools`")

    def as_request(self, config: Config) -> Request:
        named = config.find_models(self.model) if self.model and self.model != AUTO else []
        return Request(
            msgspec.to_builtins(self.messages),
            [model.id for model in named],
            tools=msgspec.to_builtins(self.tools or []),
            params=self._params(),
        )

    def _params(self) -> dict[str, Any]:
        given = {name: getattr(self, name) for name in _Params.__struct_fields__}
        params = {name: msgspec.to_builtins(v) for name, v in given.items() if v is not None}
        for name in params.keys() & CAP_NAMES:
            params[name] = min(params[name], MAX_ANSWER_TOKENS)
        return params


def read_chat_request(body: object) -> ChatRequest:
    return errors.checked(body, ChatRequest, "a chat request")
