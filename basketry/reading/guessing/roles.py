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
# A series may start at 2, after a column of ids.
_MAX_FIRST_NUMBER = 2

KEY_ROLES = ("transaction", "id", "party")
FIGURE_ROLES = ("date", "time", "quantity", "measure", "count")
# The name of a column that holds several items in each row.
PLURAL = re.compile(
    r"items|item.?set|^transactions?$|produ[ck]t(?:s|e|os|en)|produ[it]+o?s|arti(?:cles|culos|coli|kelen)|skus|list"
    r"|basket$|cart$|purchases|товары",
    re.IGNORECASE,
)
TOTAL = re.compile(
    r"(?:(?:grand |sub ?)?totals?(?: general| général)?|sum|summe|gesamt(?:summe|ergebnis)?|totale"
    r"|totaal|razem|итого|всего|合计|总计|合計) ?:?",
    re.IGNORECASE,
)


@lru_cache(4096)
def _roles_of_word(token: str) -> frozenset[str] | None:
    """The roles of the known words that a token is wholly made of, as `bestellnummer` is."""
    if not token:
        return frozenset()
    for cut in range(len(token), 0, -1):
        if token[:cut] in _ROLE_OF_WORD and (rest := _roles_of_word(token[cut:])) is not None:
            return rest | {_ROLE_OF_WORD[token[:cut]]}
    return None


@lru_cache(4096)
def _roles_by_word(name: str) -> list[frozenset[str] | None]:
    """None stands for a word that is not known."""
    letters = unicodedata.normalize("NFKD", name[:_LONGEST_NAME])
    plain = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return [_roles_of_word(token.lower()) for token in _TOKEN.findall(plain)]


def roles_in(name: str) -> set[str]:
    return {role for token in _roles_by_word(name) for role in token or ()} - {"filler"}


@lru_cache(4096)
def role_of(name: str) -> str:
    """One of the roles in `roles.toml`, or the empty text."""
    roles = roles_in(name)
    # A "Sales Order Number" or a "Tax Invoice No" is no amount.
    if {"transaction", "id"} <= roles:
        roles.discard("measure")
    return next((role for role in _WORDS if role in roles), "")


def is_known(name: str) -> bool:
    """Whether every word is one for columns, as in "Product ID" but not "dairy product"."""
    return None not in _roles_by_word(name) and bool(role_of(name))


def numbered_columns(names: dict[int, str]) -> set[int]:
    """The positions of the columns named like `Item 1`, `Item 2` and so on, in any order."""
    stems = Counter(map(stem, names.values()))
    commonest = max(stems, key=stems.__getitem__, default="")
    if commonest.count("0") != 1:
        return set()
    positions = {at for at, name in names.items() if stem(name) == commonest}
    numbers = sorted(int(re.sub(r"\D", "", names[at])[:9]) for at in positions)
    are_consecutive = {b - a for a, b in pairwise(numbers)} == {1}
    return positions if are_consecutive and numbers[0] <= _MAX_FIRST_NUMBER else set()


def is_key_prefix(prefix: str) -> bool:
    """Whether ids that start so, as `T1` and `Order 1` do, stand for transactions."""
    return prefix == "t" or role_of(prefix) in KEY_ROLES


def is_weight(name: str) -> bool:
    is_count = is_known(name) and role_of(name) == "count" and "item" not in roles_in(name)
    return is_count or name.lower() in ("n", "weight", "support")
