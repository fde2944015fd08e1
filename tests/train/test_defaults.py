"""What a run does when the user has set nothing, and when the defaults change under it."""

import errno
from types import SimpleNamespace

import pytest

from deepspeech.augment import Augment
from deepspeech.folder import ModelFolder, named_folder
from deepspeech.text.alphabet import Alphabet
from deepspeech.training.checkpoint import NAME, Checkpoint
from deepspeech.training.launch import launch
from deepspeech.training.loop import Loop
from deepspeech.training.start import language_by_start, open_start
from tests.helpers import EXAMPLE, write_manifest

COMMANDS = ["lights off", "volume up", "set timer 5 minutes", "next track", "call mum", "stop"]
CZECH = ["dobrý den jak se máte", "to je pro nás nový problém", "zítra bude pršet", "na to se ptal jeho bratr"]
FRENCH = ["oui", "non", "un", "deux", "trois", "stop"]
SWAHILI = ["habari za asubuhi", "mimi ni mwalimu wa shule", "tunakwenda sokoni leo", "asante sana rafiki yangu"]


def configured(*arguments):
    configs = []
    launch([*arguments, "out=out"], configs.append, "train")
    return configs[0]


def saying(texts, folder):
    return str(write_manifest(folder / "a.jsonl", [{"audio_filepath": EXAMPLE, "text": text} for text in texts]))


@pytest.mark.parametrize(
    ("texts", "language"), [(COMMANDS, "en"), (CZECH, "auto"), (FRENCH, "auto"), (SWAHILI, "auto")]
)
def test_the_starting_model_knows_its_own_language(tmp_path, texts, language):
    assert language_by_start(named_folder("bundled"), [saying(texts, tmp_path)]) == language


@pytest.mark.parametrize(
    ("texts", "options", "start"),
    [
        (CZECH, [], "multilingual-head"),
        (COMMANDS, [], "english"),
        (COMMANDS, ["model.encoder=openai/whisper-small"], "multilingual-head"),
        (COMMANDS, ["init=bundled"], "bundled"),
    ],
)
def test_where_fine_tuning_starts(tmp_path, texts, options, start):
    assert (
        open_start(configured("experiment=fine_tune", f"data.train={saying(texts, tmp_path)}", *options)).name == start
    )


def test_the_users_minutes_replace_an_experiments_epochs():
    trainer = configured("experiment=adapt", "data.train=a", "trainer.minutes=5").trainer
    assert (trainer.minutes, trainer.epochs) == (5, None)


def test_augmentation_reaches_full_strength_in_a_short_run():
    assert Augment(ramp_steps=500).strength(20, 0.25) == 1
    assert Augment(ramp_steps=500).strength(20, 0.001) < 0.05


@pytest.mark.parametrize("experiment", ["adapt", "low_rank"])
def test_a_run_keeps_its_starts_language_model(run, small_run, tmp_path, no_export, experiment):
    options = [f"experiment={experiment}", "init=bundled", "trainer.steps=1", "trainer.batch_seconds=4"]
    assert run(*small_run[:2], *options, f"out={tmp_path}").status == 0
    made, start = ModelFolder.open(tmp_path), named_folder("bundled")
    assert (made.lm_path.stat().st_size, made.settings.alpha) == (start.lm_path.stat().st_size, start.settings.alpha)


def test_without_words_the_best_checkpoint_has_the_lowest_cer():
    def ranks(labels):
        loop = SimpleNamespace(task=SimpleNamespace(alphabets=[Alphabet(labels)]))
        return Loop._rank(loop, [0.9, 0.1]) < Loop._rank(loop, [0.8, 0.2])

    assert (ranks(["", "日"]), ranks(["", " ", "a"])) == (True, False)


def test_an_unfinished_run_keeps_its_network_when_its_start_changes(run, small_run, tmp_path, monkeypatch, no_export):
    arguments = [*small_run[:4], "experiment=fine_tune", "trainer.steps=3", "trainer.checkpoint_minutes=1e-9"]
    assert run(*small_run, "trainer.steps=1", f"out={tmp_path}/old").status == 0
    with monkeypatch.context() as patch, pytest.raises(MemoryError):
        patch.setattr("deepspeech.training.run.open_start", lambda config: ModelFolder.open(tmp_path / "old"))
        patch.setattr(Loop, "_try_average", lambda self: (_ for _ in ()).throw(MemoryError))
        run(*arguments, "lm.build=false", f"out={tmp_path}/new")
    assert "Resuming at step 2" in run(*arguments, "lm.build=false", f"out={tmp_path}/new").err
    assert ModelFolder.open(tmp_path / "new").settings.network["width"] == 32


def test_a_full_disk_under_the_logs_does_not_end_the_run(run, small_run, tmp_path, monkeypatch, no_export):
    def full(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("tensorboard.summary.writer.record_writer.RecordWriter.write", full)
    assert run(*small_run, "trainer.steps=12", f"out={tmp_path}").status == 0
    assert Checkpoint.parse((tmp_path / NAME).read_bytes(), tmp_path).position.finished
