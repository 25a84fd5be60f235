"""The API's options as flags: declared from its models, and named in its messages."""

import re
import shlex
from argparse import SUPPRESS, BooleanOptionalAction
from collections.abc import Mapping
from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from basketry.data.read_options import MARK_NAMES
from basketry.fields import is_repeatable

Fields = Mapping[str, FieldInfo]

# Users' text is in quotes or follows `=`. It is matched too, so that it is passed over whole.
_NAME_OR_TEXT = re.compile(
    r"""(?<!\w)(?:'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*")"""
    r"|(?<![\w/.-])(?P<name>[a-z_]+)(?:=(?P<value>\S+?)(?=[.,;:)]*(?:\s|$))|\b(?![/-]|\.\w))"
)
_SEND_A_FLAG = re.compile(r"\b([Ss])end(?= (?:only one of )?--)")


def flag_name(option: str) -> str:
    return f"--{option.replace('_', '-')}"


def declaration(field: FieldInfo) -> dict[str, Any]:
    """Keywords for `add_argument`. Values stay as they were typed, for the models to check."""
    if _is_switch(field):
        return {"action": BooleanOptionalAction, "default": SUPPRESS}
    action = "append" if is_repeatable(field.annotation) else "store"
    return {"action": action, "default": SUPPRESS, "metavar": _placeholder(field.annotation)}


def _is_switch(field: FieldInfo) -> bool:
    return field.annotation in (bool, bool | None)


def _placeholder(annotation: Any) -> str:
    if get_origin(annotation) is Literal:
        return "|".join(get_args(annotation))
    if inner := get_args(annotation):
        return _placeholder(inner[0])
    return "TEXT" if annotation is str else "N"


def in_flags_words(sentence: str, fields: Fields) -> str:
    """Turns `send min_count=5` into `use --min-count 5`."""

    def reword(match: re.Match[str]) -> str:
        name, value = match["name"], match["value"]
        # Alone, a name such as `level` or `where` may be an ordinary word.
        is_heading = sentence.startswith(f"{name}:") and match.start() == 0
        if name not in fields or not (value or "_" in name or is_heading):
            return match[0]
        if value in ("true", "false") and _is_switch(fields[name]):
            return _with_value(name, value == "true")
        # The value is quoted, since a shell would take the `>` in a filter for a redirection.
        return _with_value(name, value) if value else flag_name(name)

    reworded = _NAME_OR_TEXT.sub(reword, sentence)
    return _SEND_A_FLAG.sub(lambda match: "Use" if match[1] == "S" else "use", reworded)


def flags_to_add(change: Mapping[str, Any], given: Mapping[str, Any]) -> str:
    """A choice or a hint's change, ready for a shell, without what the command has already."""
    added = [
        _with_value(name, value)
        for name, values in change.items()
        for value in _as_list(values)
        if value is not None and value not in _as_list(given.get(name))
    ]
    removed = [flag_name(name) for name in change if change[name] is None and name in given]
    if removed:
        added.append(f"(without {' and '.join(removed)})")
    return " ".join(added)


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _with_value(option: str, value: object) -> str:
    if isinstance(value, bool):
        return flag_name(option if value else f"no_{option}")
    text = str(value)
    if option in ("delimiter", "list_separator"):
        text = MARK_NAMES.get(text, text)
    # Apart from its flag, a value that starts with `-` would be taken for another flag.
    return f"{flag_name(option)}{'=' if text.startswith('-') else ' '}{_for_shell(text)}"


def _for_shell(text: str) -> str:
    if text.isprintable():
        return shlex.quote(text)
    escaped = "".join(
        character
        if character.isprintable() and character not in "'\\"
        else "".join(f"\\x{byte:02x}" for byte in character.encode(errors="surrogateescape"))
        for character in text
    )
    return f"$'{escaped}'"
