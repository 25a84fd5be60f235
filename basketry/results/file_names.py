"""The name that a download or a report is saved under."""

import re

_EXTENSIONS = re.compile(r"(\.[a-z]\w{1,6})?(\.(gz|zip|bz2|xz|zst))?(?=[,\s]|$)", re.IGNORECASE)
_MAX_STEM_CHARACTERS = 60
# What a file system or a shell would trip over.
_SEPARATORS = re.compile(r"""[\s\x00-\x1f\x7f-\x9f!"#$%&'()*+,./:;<=>?@\[\\\]^`{|}~-]+""")


def data_stem(names: list[str], filename: str) -> str:
    """What a job or a data set goes by: its first name, or else its files without extensions."""
    return names[0] if names else _EXTENSIONS.sub("", filename)


def file_name(stem: str, contents: str, extension: str) -> str:
    """Such as `sales-2026-rules.csv`."""
    printable = "".join(filter(str.isprintable, _SEPARATORS.sub("-", stem)))
    parts = printable[:_MAX_STEM_CHARACTERS].strip("-"), contents
    return f"{'-'.join(filter(None, parts))}.{extension}"
