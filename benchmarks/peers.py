"""Other recognizers, each as a function from 16 kHz samples to text, on one thread and with its default settings.

They need: pip install pocketsphinx ".[hub]"
"""

from collections.abc import Callable

import numpy as np

from deepspeech import Recognizer
from deepspeech.audio import SAMPLE_RATE

Peer = Callable[[np.ndarray], str]


def pocketsphinx() -> Peer:
    from pocketsphinx import Decoder

    decoder = Decoder(samprate=SAMPLE_RATE, loglevel="FATAL")

    def transcribe(samples: np.ndarray) -> str:
        decoder.start_utt()
        decoder.process_raw((32767 * samples.clip(-1, 1)).astype("<i2").tobytes(), full_utt=True)
        decoder.end_utt()
        return decoder.hyp().hypstr if decoder.hyp() else ""

    return transcribe


def whisper_tiny() -> Peer:
    import torch
    import transformers

    torch.set_num_threads(1)
    transformers.logging.set_verbosity_error()
    processor = transformers.WhisperProcessor.from_pretrained("openai/whisper-tiny")
    model = transformers.WhisperForConditionalGeneration.from_pretrained("openai/whisper-tiny")

    def transcribe(samples: np.ndarray) -> str:
        features = processor(samples, sampling_rate=SAMPLE_RATE, return_tensors="pt").input_features
        tokens = model.generate(features, language="en", task="transcribe")
        # The references spell these out.
        text = processor.batch_decode(tokens, skip_special_tokens=True)[0]
        return text.replace("Mrs.", "missus").replace("Mr.", "mister")

    return transcribe


def ours(model: str = "bundled", lm: str = "bundled") -> Peer:
    recognizer = Recognizer(model, lm, threads=1)
    return lambda samples: recognizer.transcribe(samples).text


PEERS = {"pocketsphinx": pocketsphinx, "whisper-tiny": whisper_tiny}
