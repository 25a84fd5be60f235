"""The words that dates are written with in other languages, from the CLDR."""

import re
from collections.abc import Iterator
from functools import cache

import pyarrow as pa
import pyarrow.compute as pc
from babel import Locale

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
# Where two languages know all of a column's words, the earlier one is taken.
_LANGUAGES = (
    "en es pt fr de de_AT it nl id ms pl ru uk tr sv da nb fi cs sk hu ro el bg hr sr sl lt lv et "
    "ca vi ja zh ko"
)
_WORD = re.compile(r"[^\W\d_]+")
_PATTERN_FIELD = re.compile(r"'([^']*)'|[A-Za-z]+")
_YEAR = r"(?:19|20)\d\d"
_DATE_SHAPE = (
    rf"^\D*(?:(?:\d\d?\D+){{1,2}}{_YEAR}|{_YEAR}\D+\d\d?(?:\D{{1,3}}\d\d?)?)"
    r"\D*$|^\d\d?[-/]\D{3,10}[-/]\d\d$"
)
# Each pattern is compiled at each use, and one with Unicode's letters takes milliseconds.
_HAS_WORD = r"[^ -@\[-`年月日]|\(.\)"
# Between a date and its time, as `à` and `a las` are.
_JOINING_WORDS = re.compile(r"(?<=\d{4})(?:,? [^\W\d_]{1,3}\.?){1,2}$")


def locales() -> Iterator[Locale]:
    return map(Locale.parse, _LANGUAGES.split())


@cache
def _date_words(locale: Locale) -> dict[str, str]:
    """Each month's name in English, and a blank for weekdays and for words such as `de`."""
    patterns = [form.pattern for form in locale.date_formats.values()]
    patterns += [str(form) for form in locale.datetime_formats.values()]
    weekdays = [
        name for width in ("abbreviated", "wide") for name in locale.days["format"][width].values()
    ]
    literals = [_PATTERN_FIELD.sub(r" \1 ", pattern) for pattern in patterns]
    words = dict.fromkeys(_WORD.findall(" ".join([*literals, *weekdays, "at"]).lower()), "")
    for context in "format", "stand-alone":
        for width in "abbreviated", "wide":
            for number, name in locale.months[context][width].items():
                *others, month = _WORD.findall(name.lower()) or [""]
                words |= dict.fromkeys(others, "")
                if re.search(r"\d", name):
                    words[month] = ""
                else:
                    # Spreadsheets cut names to three letters, unless two months would be alike.
                    words[month] = english = MONTHS[number - 1]
                    words.setdefault(month[:3], english)
    # The words for a.m. and p.m. stay, so that such a time is refused and not misread.
    halves = " ".join(locale.day_periods["format"]["abbreviated"][half] for half in ("am", "pm"))
    return {word: word for word in _WORD.findall(halves.lower())} | words | {"sept": "sep"}


def in_english(dates: pa.Array) -> pa.Array:
    """Lower-case dates, with their months in English and without weekdays and other known words.

    All are taken to be in one language, since `listopad` is November in Polish and October in
    Croatian.
    """
    has_words = pc.match_substring_regex(dates, _HAS_WORD)
    if not has_words.true_count:
        return dates
    chosen = pc.and_(has_words, pc.match_substring_regex(dates, _DATE_SHAPE))
    # A name such as `12 days 2024` among other names is not worth loading the languages for.
    if 2 * chosen.true_count <= has_words.true_count:
        return dates
    texts = dates.filter(chosen).to_pylist()
    words = _best_vocabulary({word for text in texts for word in _WORD.findall(text)})
    translated = [_translate(text, words) for text in texts]
    return pc.replace_with_mask(dates, chosen, pa.array(translated, dates.type))


def _best_vocabulary(wanted: set[str]) -> dict[str, str]:
    vocabularies = []
    for vocabulary in map(_date_words, locales()):
        if wanted <= vocabulary.keys():
            return vocabulary
        vocabularies.append(vocabulary)
    return max(vocabularies, key=lambda vocabulary: len(wanted & vocabulary.keys()))


def _translate(date: str, words: dict[str, str]) -> str:
    # Of two months the first is a weekday, as the Spanish `mar` can be.
    months = [match for match in _WORD.finditer(date) if words.get(match[0]) in MONTHS]
    joining = _JOINING_WORDS.search(date)
    if months and joining and not all(map(words.get, _WORD.findall(joining[0]))):
        date = date[: joining.start()]
    if len(months) == 2:
        date = date[months[0].end() :]
    return _WORD.sub(lambda match: f" {words.get(match[0], match[0])} ", date).strip(" ,.()")
