"""A Hugging Face tokenizer's tokens as labels, and the language that a multilingual one is set to."""

from collections.abc import Collection
from typing import Any

from deepspeech.errors import InputError
from deepspeech.text import BLANK, SPACE

MAX_LISTED = 12  # languages in a message; MMS has over a thousand
TURKISH_CASE = str.maketrans("Iİ", "ıi")


def output_labels(tokenizer: Any, config: Any) -> list[str]:
    """What each output writes. Markers such as <s> and <unk> write nothing, as the blank does."""
    tokens = tokenizer.convert_ids_to_tokens(list(range(config.vocab_size)))
    markers = {None, *tokenizer.all_special_tokens}
    # The blank is the tokenizer's pad token. A config often keeps its default, 0, where a letter may be.
    if tokenizer.pad_token not in tokens and config.pad_token_id in range(len(tokens)):
        markers.add(tokens[config.pad_token_id])
    spellings = dict.fromkeys(markers, BLANK) | {getattr(tokenizer, "word_delimiter_token", "|"): SPACE}
    written = [spellings.get(token, token) for token in tokens]
    lowered = [(label.translate(TURKISH_CASE) if "İ" in written else label).lower() for label in written]
    case_matters = len(set(lowered)) < len(set(written))  # as in Buckwalter's Arabic, where s and S are two letters
    return written if case_matters and not getattr(tokenizer, "do_lower_case", False) else lowered


def find_adapter(name: str, language: str, adapters: Collection[str]) -> str:
    """The adapter that `language` means. MMS names them by ISO 639-3, as in fra and srp-script_latin."""
    if language.lower() in adapters:
        return language.lower()
    code = language_code(language)
    matches = [adapter for adapter in adapters if language_code(adapter) == code]
    if len(matches) == 1:
        return matches[0]
    choices = sorted(matches or adapters)
    listed = ", ".join(choices[:MAX_LISTED]) + (", and more in its vocab.json" if choices[MAX_LISTED:] else "")
    raise InputError(f"{name}: it has {len(matches) or 'no'} adapters for {language}; choose with --language: {listed}")


def language_code(tag: str) -> str:
    """The two-letter code of a language if it has one, and else its three-letter code."""
    import langcodes

    code = tag.lower().replace("_", "-").partition("-")[0]
    try:
        return langcodes.standardize_tag(code, macro=True).partition("-")[0]
    except langcodes.LanguageTagError:
        return code
