"""Other recognizers, each as a function from 16 kHz samples to text, on one thread.

They need: pip install faster-whisper pocketsphinx ".[hub]"
"""

from collections.abc import Callable

import numpy as np
from platformdirs import user_cache_path

from deepspeech import Recognizer
from deepspeech.audio import SAMPLE_RATE

Peer = Callable[[np.ndarray], str]


def pocketsphinx(**options: str) -> Peer:
    from pocketsphinx import Decoder

    decoder = Decoder(samprate=SAMPLE_RATE, loglevel="FATAL", **options)

    def transcribe(samples: np.ndarray) -> str:
        decoder.start_utt()
        decoder.process_raw((32767 * samples.clip(-1, 1)).astype("<i2").tobytes(), full_utt=True)
        decoder.end_utt()
        return decoder.hyp().hypstr if decoder.hyp() else ""

    return transcribe


def converted(size: str) -> str:
    """The folder of a Whisper model from the hub, in CTranslate2's int8."""
    from ctranslate2.converters import TransformersConverter
    from transformers import AutoTokenizer

    folder = user_cache_path("deepspeech-benchmarks") / size
    if not (folder / "tokenizer.json").exists():
        TransformersConverter(f"openai/whisper-{size}").convert(str(folder), quantization="int8", force=True)
        AutoTokenizer.from_pretrained(f"openai/whisper-{size}").save_pretrained(folder)
    return str(folder)


def faster_whisper(size: str, batched: bool = False, language: str = "en", threads: int = 1) -> Peer:
    """Greedy and in int8, which is its fastest setting on a CPU."""
    from faster_whisper import BatchedInferencePipeline, WhisperModel

    model = WhisperModel(converted(size), "cpu", compute_type="int8", cpu_threads=threads)
    model = BatchedInferencePipeline(model) if batched else model

    def transcribe(samples: np.ndarray) -> str:
        segments, _ = model.transcribe(samples, language, beam_size=1, temperature=0)
        # The references spell these out.
        return "".join(segment.text for segment in segments).replace("Mrs.", "missus").replace("Mr.", "mister")

    return transcribe


def ours(model: str) -> Peer:
    """With punctuation, capitals and numerals, as users get it."""
    recognizer = Recognizer(model, threads=1)
    return lambda samples: recognizer.transcribe(samples).text


def open_system(name: str) -> Peer:
    """pocketsphinx, whisper-SIZE or whisper-SIZE-batched under faster-whisper, or a model of ours."""
    if name.startswith("whisper-"):
        return faster_whisper(name.split("-")[1], name.endswith("-batched"))
    return pocketsphinx() if name == "pocketsphinx" else ours(name)
