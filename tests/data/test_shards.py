import io
import json
import tarfile

import fsspec
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from deepspeech import InputError
from deepspeech.data import read_data
from deepspeech.data.clips import ClipReader
from tests.helpers import DEMO_VALID, write_manifest


def published(clips, path, **columns):
    """As the Hugging Face hub has them."""
    audio = [{"bytes": clip["audio_filepath"].read_bytes(), "path": "gone.wav"} for clip in clips]
    table = {"path": ["gone.wav"] * len(clips), "audio": audio, "sentence": [clip["text"] for clip in clips]}
    pq.write_table(pa.table(table | columns), path, row_group_size=4)
    return path


def write_tar(path, files):
    with tarfile.open(path, "w") as archive:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return path


def heard(rows):
    return {row.text: ClipReader().read(row) for row in rows}


@pytest.mark.parametrize("kind", ["parquet", "tar"])
def test_shards_hold_the_data_set(run, tmp_path, kind):
    status, out, _ = run(
        "data", "shard", DEMO_VALID, "--output-dir", tmp_path / "s", "--format", kind, "--megabytes", 0.3
    )
    assert (status, "30 of 30 rows" in out, len(list((tmp_path / "s").iterdir())) > 2) == (0, True, True)
    before, after = heard(read_data(DEMO_VALID)), heard(read_data(tmp_path / "s"))
    assert before.keys() == after.keys()
    assert all(np.corrcoef(before[text], after[text])[0, 1] > 0.9999 for text in before)
    assert (
        len(read_data(f"{tmp_path}/s/shard-{{000000..000001}}.{kind}")) < len(read_data(f"{tmp_path}/s/*.{kind}")) == 30
    )


def test_commands_take_shards_at_a_url(run, clips, tmp_path):
    path = published(clips, tmp_path / "a.parquet", begin_time=[100.0] * 30, end_time=[102.0] * 30)
    fsspec.filesystem("memory").put_file(path, url := "memory://corpus/a.parquet")
    plain = write_manifest(tmp_path / "a.jsonl", clips)
    errors = [json.loads(run("evaluate", data, "--json").out)["words"] for data in (plain, url)]
    assert errors[0] == errors[1]
    assert run("data", "check", url).status == run("data", "check", url, "--headers").status == 0
    assert run("data", "split", url, "--output-dir", tmp_path / "sets", "--ignore-speakers").status == 0
    assert run("data", "check", tmp_path / "sets/train.jsonl").status == 0


def test_parquet_may_name_its_audio(clips, tmp_path):
    paths, texts = [str(clip["audio_filepath"]) for clip in clips], [clip["text"] for clip in clips]
    pq.write_table(pa.table({"file_name": paths, "text": texts}), tmp_path / "plain.parquet")
    audio = pa.array(
        [{"bytes": None, "path": x} for x in paths], pa.struct({"bytes": pa.binary(), "path": pa.string()})
    )
    pq.write_table(pa.table({"audio": audio, "text": texts}), tmp_path / "struct.parquet")
    assert [row.audio for row in read_data(tmp_path)] == paths * 2


def test_a_tar_of_other_tools(clips, tmp_path):
    wav = clips[0]["audio_filepath"].read_bytes()
    files = {"x/a.txt": "\ufeffčau\n".encode(), "x/a.wav": wav, "x/._a.wav": b"", "x/a.pyd": b"cos\nsystem"}
    files |= {"b.json": b'{"sentence": "hi", "client_id": 7, "start": 9}', "b.wav": wav, "c.wav": wav, "c.txt": b"\xff"}
    rows = read_data(write_tar(tmp_path / "a.tar", files))
    assert [(row.text, row.speaker, row.offset) for row in rows[:2]] == [("čau", "", None), ("hi", "7", None)]
    assert rows[2].problem == "c.txt is not valid UTF-8"
    assert len(ClipReader().read(rows[0])) == len(ClipReader().read(rows[1])) > 0


@pytest.mark.parametrize("kind", ["parquet", "tar"])
def test_a_shard_that_is_cut_short_is_named(run, tmp_path, kind):
    run("data", "shard", DEMO_VALID, "--output-dir", tmp_path / "s", "--format", kind, "--megabytes", 0.5)
    path = tmp_path / f"s/shard-000000.{kind}"
    path.write_bytes(path.read_bytes()[: 512 * 300])
    status, out, _ = run("data", "check", tmp_path / "s")
    assert status == 1
    assert f"{path}: it is damaged" in out


def test_splits_in_one_folder_are_never_mixed(clips, tmp_path):
    for name in ("train-00000-of-00001", "test-00000-of-00001"):
        published(clips[:2], tmp_path / f"{name}.parquet")
    with pytest.raises(InputError, match="the splits test, train"):
        read_data(tmp_path)
    assert len(read_data(tmp_path / "train-*.parquet")) == 2


def test_what_is_no_shard_says_so(tmp_path):
    pq.write_table(pa.table({"id": [1]}), tmp_path / "a.parquet")
    for name, cause in (("a.parquet", "needs a column of audio"), ("b.tar", "No such file"), ("*.tar", "there is no")):
        with pytest.raises(InputError, match=cause):
            read_data(tmp_path / name)
