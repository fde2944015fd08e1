"""Which stages turn a model's spoken words into written text."""

from collections.abc import Iterable
from functools import cache

from deepspeech.errors import InputError
from deepspeech.folder import ModelFolder, Settings
from deepspeech.folder.tagger import ENGLISH_TAGGER, NAME
from deepspeech.text import ENGLISH, NO_RULES
from deepspeech.text.marks import MARK_OF
from deepspeech.transcript.numerals import Numerals
from deepspeech.transcript.punctuation import Punctuation
from deepspeech.transcript.stages import Stage
from deepspeech.transcript.tagger import Tagger


def tagger_for(settings: Settings, folder: ModelFolder | None) -> Tagger | None:
    """The folder's own, or for English the packaged one. A model that writes marks or capitals itself needs none."""
    if folder and (own := folder.path / NAME).is_dir():
        tagger = Tagger(own)
        if len({settings.language, tagger.settings.language} - {None, NO_RULES}) > 1:
            raise InputError(f"{own}: it is for the language {tagger.settings.language}, not {settings.language}")
        return tagger
    alphabet = settings.alphabet
    is_plain = alphabet.has_words and not alphabet.case_matters and alphabet.characters.isdisjoint(MARK_OF)
    return packaged_tagger() if settings.language == ENGLISH and is_plain else None


@cache
def packaged_tagger() -> Tagger:
    return Tagger(ENGLISH_TAGGER)


def writing_stages(tagger: Tagger | None, names: Iterable[str]) -> list[Stage]:
    if tagger is None:
        return []
    return [Punctuation(tagger, names), *([Numerals()] if tagger.settings.language == ENGLISH else [])]
