"""Damaged files give an `InputError` or a usable result, and nothing else. FUZZ_SECONDS=180 runs each that long."""

import itertools
import os
import random
import time
from contextlib import suppress

import pytest

from deepspeech import InputError, Recognizer, lm
from deepspeech.data import read_data
from deepspeech.decode import BeamDecoder
from deepspeech.folder import GRAPH, SETTINGS, WEIGHTS, Settings
from deepspeech.lm.corpus import tokenize
from deepspeech.model import build_network
from deepspeech.model.export import load_network, save_network
from tests.helpers import LABELS, SENTENCES, spoken

SECONDS, ROUNDS = float(os.environ.get("FUZZ_SECONDS", 0)), 150
TOKENS = [b"", b"-1", b"0", b"1e999", b"NaN", b"null", b"true", b"[]", b"{}", b'""', b'"', b"9" * 12, b"9" * 400]
TOKENS += [b"\n", b"\t", b",", b"\0", b"\xff" * 4, b"[" * 3000, b'"\\ud800"', b"\\u0000", b"../", b"0.5", b"99999"]
MANIFESTS = {
    "a.jsonl": b'{"audio_filepath": "a.wav", "text": "one", "offset": 1.5, "duration": 2, "speaker": "s"}\n' * 3,
    "a.csv": b'path,text,speaker,start,end\na.wav,"one, two",s,0:01.5,3\nb.wav,three,t,1,2.5\n',
    "a.json": b'{"root_path": ".", "samples": [{"wav_path": "a.wav", "transcript_path": "a.txt"}]}',
    "kaldi/segments": b"u1 r1 0.5 2.0\nu2 r1 2.0 -1\n",
}


def mutated(data, rng):
    for _ in range(rng.choice([1, 1, 2, 5])):
        at = rng.randrange(min(len(data), rng.choice([400, len(data)])) + 1)
        end, kind = at + rng.choice([0, 1, 1, 2, 8]), rng.random()
        if kind < 0.3:  # a whole value
            at = max(data.rfind(mark, 0, at) for mark in (b": ", b"\t", b",", b"=")) + 1
            end = min(found for mark in b",\n\t}]" if (found := (data + bytes([mark])).find(mark, at)) >= 0)
        new = (
            rng.choice(TOKENS)
            if kind < 0.55
            else rng.randbytes(end - at)
            if kind < 0.9
            else data[rng.randrange(at + 1) : at]
        )
        data = data[:at] + new + (data[end:] if kind < 0.97 else b"")
    return data


def fuzz(paths, use):
    originals, deadline, refused = {path: path.read_bytes() for path in paths}, time.monotonic() + SECONDS, 0
    use(paths[0])
    for seed in itertools.count():
        if seed >= ROUNDS and time.monotonic() > deadline:
            break
        rng = random.Random(seed)
        path = rng.choice(paths)
        path.unlink()  # the last round may still have it mapped
        path.write_bytes(mutated(originals[path], rng))
        try:
            use(path)
        except InputError:
            refused += 1
        except Exception as error:
            error.add_note(f"seed {seed}, {path.name}: {path.read_bytes()[:600]!r}")
            raise
        path.unlink()
        path.write_bytes(originals[path])
    assert 0 < refused < seed
    print(f"{seed:,} files, {refused:,} refused")


@pytest.mark.parametrize("forms", [{"a.arpa": 32}, {"32.lm": 32, "16.lm": 16, "8.lm": 8}], ids=["arpa", "native"])
def test_language_models(tmp_path, forms):
    for name, bits in forms.items():
        lm.save(lm.estimate(tokenize(["\n".join(SENTENCES)]), 3), tmp_path / name, bits)

    def use(path):
        model = lm.load(path)
        model.score("the cat ate a zebra")
        BeamDecoder(LABELS, model).decode(spoken("the cat sat on a zebra", sure=0.8))[0].words  # noqa: B018

    fuzz([tmp_path / name for name in forms], use)


def test_endless_nesting_and_endless_names(tmp_path):
    (tmp_path / "a.lm").write_bytes(b"deepspeech n-grams\n" + b"[" * 3000)
    for name in ("a.lm", "[" * 3000):
        with pytest.raises(InputError):
            lm.load(tmp_path / name)


def test_manifests(tmp_path):
    (tmp_path / "kaldi").mkdir()
    others = {"a.txt": b"one", "kaldi/wav.scp": b"r1 a.wav\n", "kaldi/text": b"u1 one\nu2 two\n"}
    for name, data in (MANIFESTS | others).items():
        (tmp_path / name).write_bytes(data)
    fuzz([tmp_path / name for name in MANIFESTS], lambda path: read_data(path if path.suffix else path.parent))


def test_model_folders(tmp_path, pets_arpa, speech):
    shape = {"kind": "compact", "width": 8, "depth": 1, "units": 8}
    folder = save_network(build_network(shape, len(LABELS)), Settings(shape, LABELS, 0.02, "en"), tmp_path)
    folder.with_lm(pets_arpa, 0.5, 1.0)

    def use(path):
        recognizer = Recognizer(tmp_path, threads=1)
        recognizer.transcribe(speech[:9000])
        recognizer.normalize("2 cats")
        with suppress(InputError):
            load_network(recognizer.folder)

    fuzz([tmp_path / name for name in (SETTINGS, SETTINGS, SETTINGS, WEIGHTS, GRAPH)], use)
