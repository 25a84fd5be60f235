"""What a column's name says of its content, in the languages that exports commonly come in."""

import re
import tomllib
import unicodedata
from collections import Counter
from functools import lru_cache
from importlib.resources import files
from itertools import pairwise

from basketry.reading.guessing.cell_types import stem

_WORDS = tomllib.loads(files(__package__).joinpath("roles.toml").read_text("utf-8"))
_ROLE_OF_WORD = {word: role for role, words in _WORDS.items() for word in words.split()}
_TOKEN = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W\dA-Za-z_]+")
_LONGEST_NAME = 60

KEYS = ("transaction", "id", "party")
FIGURES = ("date", "time", "quantity", "measure", "count")
PLURAL = re.compile(
    r"items|item.?set|^transactions?$|produ[ck]t(?:s|e|os|en)|produ[it]+o?s|arti(?:cles|culos|coli|kelen)|skus|list"
    r"|basket$|cart$|purchases|товары",
    re.IGNORECASE,
)
TITLE = re.compile(
    r"\b(?:baskets?|transactions?|orders|purchases|sales|report|export|data(?:set)?|list|20\d\d)\b"
    r"|:$|: ",
    re.IGNORECASE,
)
TOTAL = re.compile(
    r"(?:(?:grand |sub ?)?totals?(?: general| général)?|sum|summe|gesamt(?:summe|ergebnis)?|totale"
    r"|totaal|razem|итого|всего|合计|总计|合計) ?:?",
    re.IGNORECASE,
)


@lru_cache(4096)
def _compound(token: str) -> frozenset[str] | None:
    """The roles of the known words that a token is wholly made of, as `bestellnummer` is."""
    if not token:
        return frozenset()
    for cut in range(len(token), 0, -1):
        if token[:cut] in _ROLE_OF_WORD and (rest := _compound(token[cut:])) is not None:
            return rest | {_ROLE_OF_WORD[token[:cut]]}
    return None


@lru_cache(4096)
def _tokens(name: str) -> list[frozenset[str] | None]:
    letters = unicodedata.normalize("NFKD", name[:_LONGEST_NAME])
    plain = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return [_compound(token.lower()) for token in _TOKEN.findall(plain)]


def roles_in(name: str) -> set[str]:
    return {role for token in _tokens(name) for role in token or ()} - {"filler"}


@lru_cache(4096)
def role_of(name: str) -> str:
    """One of the roles in `roles.toml`, or the empty text."""
    roles = roles_in(name)
    return next((role for role in _WORDS if role in roles), "")


def squeezed(name: str) -> str:
    return "".join(name.casefold().split())


def is_known(name: str) -> bool:
    """Whether every word is one for columns, as in "Product ID" but not "dairy product"."""
    return None not in _tokens(name) and bool(role_of(name))


def numbered(names: dict[int, str]) -> list[int]:
    """The columns named like `Item 1`, `Item 2` and so on, in any order."""
    stems = Counter(map(stem, names.values()))
    common = max(stems, key=stems.__getitem__, default="")
    columns = [at for at, name in names.items() if stem(name) == common and common.count("0") == 1]
    numbers = sorted(int(re.sub(r"\D", "", names[at])[:9]) for at in columns)
    return columns if {b - a for a, b in pairwise(numbers)} == {1} and numbers[0] <= 2 else []


def is_quantity(name: str) -> bool:
    """As "Lineitem quantity" is, and "Quantity returned" and "Stock quantity" are not."""
    is_plain = is_known(name) and roles_in(name) <= {"quantity", "item", "transaction"}
    return is_plain and role_of(name) == "quantity" and "stock" not in name.lower()


def is_weight(name: str) -> bool:
    is_count = is_known(name) and role_of(name) == "count" and "item" not in roles_in(name)
    return is_count or name.lower() in ("n", "weight", "support")
