"""The fields of a form that a browser sent."""

from collections.abc import Iterable

from bridge.features.web import stand_ins


class Form:
    """A form's fields by name. One that was not sent is empty, and lines end in LF."""

    def __init__(self, fields: Iterable[tuple[str, str]] = ()) -> None:
        self._fields: dict[str, list[str]] = {}
        for name, text in fields:
            self._fields.setdefault(name, []).append(text.replace("\r\n", "\n"))

    def __contains__(self, name: str) -> bool:
        return name in self._fields

    def __getitem__(self, name: str) -> str:
        """Return a field's text, without the spaces around it."""
        return self.as_typed(name).strip()

    def as_typed(self, name: str) -> str:
        """Return a field's whole text. Of several with one name, the last counts."""
        return self._fields.get(name, [""])[-1]

    def restored(self) -> "Form":
        """Return the form with what its stand-ins stand for. Raises DeniedError if it cannot."""
        form = Form()
        form._fields = {
            name: [stand_ins.restore(text) for text in texts]
            for name, texts in self._fields.items()
        }
        return form

    def without_keys(self) -> "Form":
        """Return what may be shown again of a form that was not run.

        A form that asks for a provider's key gives nothing, since the key may be in any field.
        """
        self.take_secrets()
        return Form() if "key" in self else self

    def all(self, name: str) -> list[str]:
        """Return the text of each field with this name that is not blank, such as ticked boxes."""
        return [text.strip() for text in self._fields.get(name, []) if text.strip()]

    def take(self, name: str) -> str:
        """Return a field's text and remove it, so that it is never shown again."""
        text = self[name]
        self._fields.pop(name, None)
        return text

    def take_secrets(self) -> dict[str, str]:
        """Remove each field named `secret:<key>`, and return those that were filled in, by key."""
        names = [name for name in self._fields if name.startswith("secret:")]
        return {name.removeprefix("secret:"): text for name in names if (text := self.take(name))}

    def is_changed(self, name: str) -> bool:
        """Return True if a field differs from its hidden twin, which holds what was shown."""
        return name in self and self.as_typed(name) != self.as_typed(f"was:{name}")

    def was_typed(self, name: str) -> bool:
        """Return True if a field was sent, and is not just what its twin says was shown."""
        return self.is_changed(name) if f"was:{name}" in self else name in self

    def changed(self) -> list[str]:
        """Return the names of the fields that have a hidden twin, and differ from it."""
        return [name for name in self._fields if f"was:{name}" in self and self.is_changed(name)]
