"""Hints: what is worth knowing about an answer, as a sentence for people and as data for code."""

from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import InstanceOf, PlainSerializer, computed_field, model_validator

from basketry.fields import Documented

# Releases before 0.3.0 stored only the sentences.
_UNKNOWN_CODE = "other"


class HintDetail(Documented):
    code: str
    """A stable name to branch on."""
    values: dict[str, Any] = {}
    """What the sentence is about."""
    change: dict[str, Any] | None = None
    """The options or parameters that would act on it, as they can be sent. A null among them is
    one to leave out, and a list adds to the one that was sent."""


@dataclass(frozen=True)
class Hint:
    code: str
    sentence: str
    values: dict[str, Any] = field(default_factory=dict, hash=False)
    change: dict[str, Any] | None = field(default=None, hash=False)

    def __str__(self) -> str:
        return self.sentence

    @property
    def detail(self) -> HintDetail:
        return HintDetail(code=self.code, values=self.values, change=self.change)


class Hinted(Documented):
    """In JSON, each hint is a sentence in `hints` and its data in `hint_details`."""

    hints: list[Annotated[InstanceOf[Hint], PlainSerializer(str, return_type=str)]] = []
    """What is worth knowing, such as why a result is empty or that a filter removes no row."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def hint_details(self) -> list[HintDetail]:
        """The same hints as data, in the same order."""
        return [hint.detail for hint in self.hints]

    @model_validator(mode="before")
    @classmethod
    def _from_json(cls, fields: Any) -> Any:
        sentences = fields.get("hints") if isinstance(fields, dict) else None
        if not (sentences and isinstance(sentences[0], str)):
            return fields
        details = fields.get("hint_details") or [{"code": _UNKNOWN_CODE}] * len(sentences)
        pairs = zip(sentences, details, strict=True)
        return fields | {"hints": [Hint(sentence=text, **detail) for text, detail in pairs]}
