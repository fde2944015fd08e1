import nbclient
import nbformat
import pytest

from tests.helpers import ROOT

EXPECTED = {"1-from-sound-to-text": "beam:   the old man", "2-training": "WER ", "3-language-models": "mourning"}


@pytest.mark.parametrize("path", sorted((ROOT / "notebooks").glob("*.ipynb")), ids=lambda path: path.stem)
def test_a_notebook_runs(path):
    notebook = nbformat.read(path, 4)
    nbclient.NotebookClient(notebook, timeout=300, resources={"metadata": {"path": path.parent}}).execute()
    printed = "".join(output.get("text", "") for cell in notebook.cells for output in cell.get("outputs", []))
    assert EXPECTED[path.stem] in printed
