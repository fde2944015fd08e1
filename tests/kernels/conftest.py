import pytest
import torch


@pytest.fixture(params=["interpreter", "cuda"])
def triton_device(request):
    """Where Triton kernels run: on the GPU if there is one, and else on the CPU through Triton's interpreter."""
    pytest.importorskip("triton")
    if (request.param == "cuda") != torch.cuda.is_available():
        pytest.skip("needs a GPU" if request.param == "cuda" else "the GPU runs this instead")
    return "cuda" if request.param == "cuda" else "cpu"
