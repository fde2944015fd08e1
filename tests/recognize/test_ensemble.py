import json

import numpy as np
import pytest
import torch

from deepspeech import Recognizer
from deepspeech.decode import BeamDecoder
from deepspeech.decode.likelihood import log_likelihood
from deepspeech.recognize.ensemble import combine
from tests.helpers import EXAMPLE, LABELS, OPENING, ROOT, spoken


def texts(found):
    return [" ".join(word.text for word in entry.words) for entry in found]


@pytest.mark.parametrize("spelling", [[], [1], [1, 1, 2], [3, 1, 2, 2, 1], [1] * 6])
def test_the_likelihood_is_pytorchs(spelling):
    log_probs = torch.randn(10, 1, 4, generator=torch.Generator().manual_seed(0)).double().log_softmax(-1)
    loss = torch.nn.functional.ctc_loss(log_probs, torch.tensor([spelling]).long(), [10], [len(spelling)], 0, "sum")
    assert log_likelihood(log_probs[:, 0].exp().numpy(), spelling, 0) == pytest.approx(-loss.item())


def test_the_language_score_is_the_searchs_own(pets_arpa):
    decoder = BeamDecoder(LABELS, pets_arpa, beta=0.5, hotwords=["zebu"], nbest=3)
    for found in decoder.decode(spoken([*"the zebu s", {"a": 0.5, "i": 0.5}, "t"], sure=0.999)):
        score = decoder.language_score(found.steps["label"].tolist())
        assert score == pytest.approx(found.score - found.acoustic_score, abs=1e-3)


def test_members_mend_each_other_whatever_their_frames_and_alphabets():
    """Each is slightly wrong in eight words where the other is sure, so no n-best list has the whole truth."""
    doubt, starts = {"a": 0.4, "u": 0.6}, "bcdfghjklmnpqrst"
    first, second = (
        spoken(
            [x for i, c in enumerate(starts) for x in (c, doubt if i % 2 == odd else "a", " ")] + [*end], sure=0.9999
        )
        for odd, end in ((0, "it's"), (1, "its"))
    )
    slower = np.repeat(second, [1, 3] * (len(second) // 2), 0)
    kept = [i for i in reversed(range(len(LABELS))) if LABELS[i] != "'"]
    other = BeamDecoder([LABELS[i].upper() for i in kept], nbest=4), slower[:, kept]
    found = combine([(BeamDecoder(LABELS, nbest=4), first), other], 3)
    assert texts(found)[0] == "".join(f"{c}a " for c in starts) + "it's"
    assert found[0].score > found[1].score >= found[2].score
    assert [word.start for word in found[0].words[:3]] == [0, 6, 12]


def test_members_that_rule_out_every_text_leave_the_first_ones(monkeypatch):
    monkeypatch.setattr("deepspeech.recognize.ensemble.log_likelihood", lambda *arguments: -np.inf)
    assert texts(combine([(BeamDecoder(LABELS), spoken(text)) for text in ("the cat", "a dog")], 1)) == ["the cat"]


def test_a_stream_and_an_alignment_work_with_jitter(speech):
    recognizer = Recognizer(jitter=True, spoken=True)
    stream = recognizer.stream()
    segments = [*stream.feed(speech), *stream.finish()]
    assert segments[0].text.startswith(OPENING)
    assert recognizer.align(speech, segments[0].text).words


def test_the_command_takes_several_models_and_jitter(run, refuses):
    plain, both, jittered = (
        json.loads(run("transcribe", EXAMPLE, "--format", "json", "--nbest", 2, "--model", "bundled", *options).out)
        for options in ([], ["--model", "bundled", "--ensemble"], ["--jitter"])
    )
    assert both["text"] == plain["text"]
    assert jittered["text"].startswith(OPENING)
    assert jittered["segments"] != both["segments"]
    refuses("transcribe", EXAMPLE, "--ensemble", "--model", "bundled", "--model", ROOT / "gone", saying="no such model")
