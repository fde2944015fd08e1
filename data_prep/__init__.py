"""Public corpora. Each module has PARTS, DEFAULT_PARTS and `prepare(folder, parts, source)`."""

from types import ModuleType

from . import an4, common_voice, english, librispeech, musan

CORPORA: dict[str, ModuleType] = {
    "librispeech": librispeech,
    "an4": an4,
    "common_voice": common_voice,
    "musan": musan,
    "english": english,
}
