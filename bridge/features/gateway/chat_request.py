"""Validates a client's chat request, and rebuilds it from the fields named here and no others.

Other fields could multiply the bill (`n`, `service_tier`), pick a model that the admin did not
(OpenRouter's `models`), or make a provider fail in a way that would cool the model down. A
valid request that gets a provider's 5xx or a timeout still does that, as a player's would.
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
"""Limit: The `max_tokens` of a request. A larger number is lowered to the limit."""
MAX_MESSAGES = 2048
"""Limit: The number of `messages` in a request. The request fails with status 400."""
MAX_TOOLS = 128
"""Limit: The number of `tools` in a request. The request fails with status 400."""
MAX_STOPS = 16
"""Limit: The number of `stop` strings in a request. The request fails with status 400."""
MAX_NAME_LENGTH = 128
"""Limit: The `name` of a message, a function or a schema. The request fails with status 400."""

_NOT_IN_A_NAME = re.compile(r"[\s<|\\/>]")  # OpenAI rejects a name with these.
_Name = Annotated[str, Meta(min_length=1, max_length=MAX_NAME_LENGTH)]
_Penalty = Annotated[float, Meta(ge=-2, le=2)]


class _Text(Struct, tag="text"):
    """A text part of a message."""

    text: str


class _InputText(_Text, tag="input_text"):
    """A text part under the Responses API's name, which some clients send here too."""


class _OutputText(_Text, tag="output_text"):
    """A text part of an earlier answer, under the Responses API's name."""


class _Picture(Struct, omit_defaults=True):
    """An image, which must be given inline as a data URL."""

    url: str
    detail: Literal["auto", "low", "high"] | None = None

    def __post_init__(self) -> None:
        # A local model server would fetch any address, or any file, from inside the network.
        if not self.url.startswith("data:image/") or ";base64," not in self.url[:50]:
            raise ValueError(
                "Links to images are not supported. Send the image as data:image/png;base64,..."
            )


class _Image(Struct, tag="image_url"):
    """An image part of a message."""

    image_url: _Picture


class _InputImage(Struct, tag="input_image"):
    """An image part in the Responses API's form."""

    image_url: str | _Picture
    detail: Literal["auto", "low", "high"] | None = None


def _as_chat_part(part: _Text | _Image | _InputImage) -> _Text | _Image:
    """Convert a part from the Responses API's form to the chat API's, if need be."""
    if isinstance(part, _InputImage):
        url = part.image_url
        return _Image(_Picture(url, part.detail) if isinstance(url, str) else url)
    return _Text(part.text) if isinstance(part, _Text) else part


class _FunctionCall(Struct):
    """The name and the arguments of a function that a model called."""

    name: _Name
    arguments: str = ""

    def __post_init__(self) -> None:
        self.arguments = self.arguments or "{}"
        try:
            msgspec.json.decode(self.arguments, type=dict)
        except (msgspec.DecodeError, RecursionError):
            raise ValueError("Expected `arguments` to be a JSON object, written as text") from None


class _ToolCall(Struct, tag="function", omit_defaults=True):
    """A tool call in an earlier message of the assistant's."""

    id: str
    function: _FunctionCall
    extra_content: dict[str, Any] | None = None
    """Gemini needs the signatures in this field to be sent back."""


class _Message(Struct, omit_defaults=True):
    """One message of the conversation, which is checked and normalized as it is read."""

    role: Literal["system", "developer", "user", "assistant", "tool"]
    content: str | list[_Text | _InputText | _OutputText | _Image | _InputImage] | None = None
    name: Annotated[str, Meta(max_length=MAX_NAME_LENGTH)] | None = None
    tool_calls: list[_ToolCall] | None = None
    tool_call_id: str | None = None
    reasoning_content: str | None = None
    """DeepSeek needs its reasoning sent back with the results of the calls that it led to."""

    def __post_init__(self) -> None:
        if self.content is None and self.role != "assistant":
            raise ValueError("Expected `content`")
        if self.tool_calls and self.role != "assistant":
            raise ValueError("Only the role `assistant` may have `tool_calls`")
        has_call_id = self.tool_call_id is not None
        if has_call_id != (self.role == "tool"):
            raise ValueError(
                "The role `tool` needs a `tool_call_id`, and other roles must not have one"
            )
        self._normalize()

    def _normalize(self) -> None:
        """Rewrite the message in the plainest form, which any model in the failover order takes."""
        if self.role == "developer":
            self.role = "system"
        self.name = _NOT_IN_A_NAME.sub("_", self.name) if self.name else None
        if isinstance(self.content, list):
            self.content = [_as_chat_part(part) for part in self.content]
            texts = [part.text for part in self.content if isinstance(part, _Text)]
            if len(texts) == len(self.content):
                self.content = "\n".join(texts)
        self.tool_calls = self.tool_calls or None
        self.content = self.content or ""
        self.reasoning_content = self.reasoning_content if self.tool_calls else None


class _Function(Struct, omit_defaults=True):
    """The definition of a function that a model may call."""

    name: _Name
    description: str | None = None
    parameters: dict[str, Any] | None = None
    strict: bool | None = None

    def __post_init__(self) -> None:
        refuse_outside_links(self.parameters)


class _Tool(Struct, tag="function"):
    """A function of the client's own. A provider's built-in tools are not accepted.

    Those cost extra, and reach outside services.
    """

    function: _Function


class _Schema(Struct, omit_defaults=True):
    """The JSON Schema that the answer must follow."""

    name: _Name | None = None
    description: str | None = None
    schema: dict[str, Any] | None = None
    strict: bool | None = None

    def __post_init__(self) -> None:
        refuse_outside_links(self.schema)


class _ResponseFormat(Struct, omit_defaults=True):
    """The form of the answer: text, any JSON object, or JSON that follows a schema."""

    type: Literal["text", "json_object", "json_schema"]
    json_schema: _Schema | None = None

    def __post_init__(self) -> None:
        if self.type == "json_schema" and self.json_schema is None:
            raise ValueError("Expected `json_schema`")


class _StreamOptions(Struct):
    """The options for a streamed answer."""

    include_usage: bool | None = None


class _Params(Struct, kw_only=True):
    """The parameters that are passed on to the provider."""

    temperature: Annotated[float, Meta(ge=0, le=2)] | None = None
    """From 0 to 2."""
    top_p: Annotated[float, Meta(ge=0, le=1)] | None = None
    """From 0 to 1."""
    frequency_penalty: _Penalty | None = None
    """From -2 to 2."""
    presence_penalty: _Penalty | None = None
    """From -2 to 2."""
    seed: Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)] | None = None
    """A 64-bit integer."""
    stop: str | Annotated[list[str], Meta(max_length=MAX_STOPS)] | None = None
    """A string or a list of strings."""
    max_tokens: int | None = None
    """The default is the setting `maxOutputTokens`. A number above the gateway's limit is lowered.
    A model's own `params` override it, under either name."""
    max_completion_tokens: int | None = None
    """Another name for `max_tokens`."""
    response_format: _ResponseFormat | None = None
    """`text`, `json_object` or `json_schema`."""
    tool_choice: Literal["none", "auto", "required"] | _Tool | None = None
    """`none`, `auto`, `required` or one function."""
    parallel_tool_calls: bool | None = None
    """Whether the model may call several tools at once."""


class ChatRequest(_Params, kw_only=True):
    """The body of a request for a chat completion."""

    messages: Annotated[list[_Message], Meta(min_length=1, max_length=MAX_MESSAGES)]
    """Text, tool calls, tool results, and images as `data:` URLs. `input_text` and `input_image`
    parts work too. The role `developer` becomes `system`, and a list of text parts is joined."""
    model: str | None = None
    """A known id or model name, such as `groq.openai/gpt-oss-120b` or `openai/gpt-oss-120b`, is
    tried first, and then the other models. Any other name means `auto`, the usual failover order.
    The reply names the model that answered."""
    tools: Annotated[list[_Tool], Meta(max_length=MAX_TOOLS)] | None = None
    """Only functions. A `$ref` must stay inside its schema. A call that the model writes as text
    comes back in `tool_calls`."""
    functions: list[Any] | None = None
    """Refused. Use `tools`."""
    stream: bool | None = None
    """Sends text as it is written, and whole tool calls at the end. An error after the start is
    sent as the last event."""
    stream_options: _StreamOptions | None = None
    """Only `include_usage` is read."""

    def __post_init__(self) -> None:
        if self.functions:
            raise ValueError("`functions` is not supported. Send `tools` instead")

    def as_request(self, config: Config) -> Request:
        """Convert to the AI layer's request. An unknown model name counts as `auto`."""
        named = config.find_models(self.model) if self.model and self.model != AUTO else []
        return Request(
            msgspec.to_builtins(self.messages),
            [model.id for model in named],
            tools=msgspec.to_builtins(self.tools or []),
            params=self._params(),
        )

    def _params(self) -> dict[str, Any]:
        """Return the parameters that the client gave, with the answer's length capped."""
        params = {}
        for name in _Params.__struct_fields__:
            value = getattr(self, name)
            if value is not None:
                params[name] = msgspec.to_builtins(value)
        for name in params.keys() & CAP_NAMES:
            params[name] = min(params[name], MAX_ANSWER_TOKENS)
        return params


def read_chat_request(body: object) -> ChatRequest:
    """Return a JSON body as a ChatRequest, or raise HttpError."""
    return errors.validate(body, ChatRequest, "a chat request")
