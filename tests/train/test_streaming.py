import shutil
from collections import Counter
from contextlib import closing

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from deepspeech.augment import Augment
from deepspeech.data import read_data
from deepspeech.data.shards import list_shards
from deepspeech.model import build_network
from deepspeech.tools.sharding import write_shards
from deepspeech.training.checkpoint import NAME
from deepspeech.training.config import Data, Trainer
from deepspeech.training.loop import Loop
from deepspeech.training.parallel.world import World
from deepspeech.training.sources.shards import ShardSource
from deepspeech.training.streamed import load_streamed
from tests.helpers import DEMO_TRAIN, TINY, torchrun


@pytest.fixture(scope="module")
def shards(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shards")
    assert write_shards(read_data(DEMO_TRAIN)[:90], folder, "parquet", 3e5, 0)[0] > 8
    return folder


@pytest.fixture
def arguments(shards, monkeypatch):
    monkeypatch.setattr("deepspeech.training.sources.shards.POOL_BATCHES", 3)
    return ["train", f"data.train={shards}", "data.stream=true", "trainer.device=cpu", *TINY]


class Alone(World):
    """One rank of several, which hears nothing from the others."""

    def add_up(self, values):
        return list(values)


@pytest.mark.parametrize("files", [None, 1])
def test_each_row_goes_to_one_rank_once_an_epoch(shards, tmp_path, files):
    listed, heard = list_shards(str(shards))[:files], Counter()
    corpora = load_streamed([listed], Data(str(shards)), tmp_path, [], 0.02, 0)
    network = build_network({"kind": "compact", "depth": 1}, len(corpora.labels))
    for rank in range(2):
        world, alphabets = Alone(torch.device("cpu"), rank, 2), [corpora.languages[0].labels]
        with closing(
            ShardSource(corpora.train, alphabets, network, Augment(), Trainer(batch_seconds=8), world)
        ) as source:
            while source.epochs < 1 / 2:
                heard.update(row.place for row in source.next(np.random.default_rng(0), 1).rows)
    assert heard == Counter(row.place for row in read_data(*(shard.url for shard in listed)))


def test_a_run_resumes_in_mid_epoch_as_if_never_stopped(run, arguments, tmp_path, monkeypatch, no_export):
    arguments = [*arguments, "trainer.epochs=1.3"]
    status, _, err = run(*arguments, f"out={tmp_path}/whole")
    assert (status, "streamed" in err) == (0, True)
    assert (tmp_path / "whole/cache/samples-2.pcm").stat().st_size < 100
    step = Loop._take_step

    def until_killed(loop):
        if loop.at.step == 8:
            raise SystemExit(9)
        step(loop)

    with monkeypatch.context() as patch:
        patch.setattr(Loop, "_take_step", until_killed)
        run(*arguments, "trainer.checkpoint_minutes=0", f"out={tmp_path}/parts")
    assert "Resuming at step 8" in run(*arguments, f"out={tmp_path}/parts").err
    torch.testing.assert_close(*(load_file(tmp_path / name / NAME) for name in ("whole", "parts")))


def test_a_damaged_shard_is_named_and_skipped(run, arguments, shards, tmp_path, no_export):
    copy = shutil.copytree(shards, tmp_path / "shards")
    (copy / "shard-000002.parquet").write_bytes(b"PAR1 and no more")
    status, _, err = run(*arguments, f"data.train={copy}", "trainer.epochs=1", "lm.build=true", f"out={tmp_path}/run")
    assert (status, "shard-000002.parquet is skipped" in err) == (0, True)
    assert "damaged" in (tmp_path / "run/skipped-0.tsv").read_text()
    assert (tmp_path / "run/model/ngrams.lm").exists()


def test_small_shards_are_cached_and_some_methods_cannot_stream(run, refuses, arguments, tmp_path, no_export):
    refuses(*arguments, "data.by_speaker=true", f"out={tmp_path}", saying="data.stream needs no teacher")
    status, _, err = run(*arguments, "data.stream=null", "trainer.steps=1", f"out={tmp_path}")
    assert (status, "Training on 90 utterances" in err) == (0, True)


def test_ranks_with_uneven_shares_finish_together(arguments, shards, tmp_path):
    data = f"data.train={shards}/shard-{{000000..000002}}.parquet"
    assert "epoch 2" in torchrun(2, "-m", "deepspeech", *arguments, data, "trainer.epochs=2", f"out={tmp_path}").stderr
