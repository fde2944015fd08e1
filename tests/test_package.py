import ast
import graphlib
import os
import shutil
import subprocess
import sys
import zipfile

from deepspeech.files import ASSETS
from tests.helpers import DEMO_VALID, EXAMPLE, OPENING, ROOT

LAYERS = [
    ["cli"],
    ["api"],
    ["serve", "training"],
    ["evaluation", "tools"],
    ["recognize"],
    ["acoustic", "augment", "transcript"],
    ["data", "decode", "model"],
    ["lm"],
    ["kernels", "folder"],
    ["audio", "text"],
]


def test_the_wheel_holds_every_file(tmp_path):
    tree = tmp_path / "tree"
    shutil.copytree(
        ROOT, tree, ignore=shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "runs", "venv")
    )
    subprocess.run([sys.executable, "-m", "build", "-wn", tree, "-o", tmp_path], check=True, capture_output=True)
    packed = set(zipfile.ZipFile(next(tmp_path.glob("*.whl"))).namelist())
    for folder, prefix in (("deepspeech", ""), ("conf", "deepspeech/"), ("data_prep", "deepspeech/")):
        files = {prefix + path.relative_to(tree).as_posix() for path in (tree / folder).rglob("*") if path.is_file()}
        assert files
        assert files <= packed


def test_bundled_files_stay_small():
    assert sum(path.stat().st_size for path in ASSETS.rglob("*")) < 58e6


def test_the_base_install_needs_no_extra(tmp_path):
    script = f"""
import sys
sys.modules.update(dict.fromkeys(["torch", "hydra", "onnx", "transformers", "kenlm", "matplotlib", "soundfile"]))
sys.modules.update(dict.fromkeys(["pyarrow", "fsspec", "distributed"]))
from deepspeech.cli import main
data = {str(DEMO_VALID)!r}
commands = [["transcribe", {str(EXAMPLE)!r}], ["evaluate", data, "--report", "r.html"], ["data", "check", data]]
for arguments in [*commands, ["train"]]:
    try:
        main(arguments)
    except SystemExit as stop:
        print("status", stop.code or 0)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True, cwd=tmp_path)
    assert OPENING in done.stdout.lower()
    assert [line[-1] for line in done.stdout.splitlines() if line.startswith("status")] == ["0", "0", "0", "1"]
    assert "needs the train extra" in done.stderr


def test_imports_run_one_way():
    level = {name: i for i, names in enumerate(LAYERS) for name in names}
    for path in (ROOT / "deepspeech").rglob("*.py"):
        own = path.relative_to(ROOT / "deepspeech").parts[0].removesuffix(".py")
        # The hybrid plugs into two layers, each of which loads it only when it is asked for.
        if own == "hybrid":
            own = "training" if path.parent.name == "training" else "recognize"
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom) and own[0] != "_":
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                names = ((prefix + alias.name).split(".") for alias in node.names)
                for other in {name[1] for name in names if name[0] == "deepspeech" and name[1:]} & level.keys():
                    assert other == own or level[other] > level.get(own, len(LAYERS)), (path, other)


def test_nothing_loads_the_hybrid_unasked():
    script = "import sys, deepspeech.cli, deepspeech.serve, deepspeech.training.run; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "deepspeech.recognize.recognizer" in modules
    assert "deepspeech.hybrid" not in modules


def test_no_modules_import_each_other_in_a_circle():
    imports = {}
    for path in (ROOT / "deepspeech").rglob("*.py"):
        name = ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
        nodes = [node for node in ast.walk(ast.parse(path.read_text("utf-8"))) if isinstance(node, ast.ImportFrom)]
        imports[name] = [(node.module, f"{node.module}.{alias.name}") for node in nodes for alias in node.names]
    del imports["deepspeech"]  # it only names the public classes, when they are first used
    graph = {name: [part if part in imports else whole for whole, part in pairs] for name, pairs in imports.items()}
    order = list(graphlib.TopologicalSorter(graph).static_order())
    assert order.index("deepspeech.errors") < order.index("deepspeech.cli")


def test_telemetry_is_off_before_onnx_runtime_loads():
    script = "import os, sys, deepspeech; print(os.environ['ORT_DISABLE_TELEMETRY'], 'onnxruntime' in sys.modules)"
    environment = {name: value for name, value in os.environ.items() if not name.startswith("ORT_")}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment).split() == [b"1", b"False"]
