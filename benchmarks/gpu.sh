#!/usr/bin/env bash
# Every GPU test and benchmark. Run it from the project folder, with the dev extra installed.
set -euo pipefail
python -c 'import torch; assert torch.cuda.is_available(), "PyTorch finds no GPU"'
status=0
timeout 150 python -m pytest tests/kernels tests/train/test_gpu.py -k 'cuda' || status=$?
timeout 140 python benchmarks/training.py --device cuda || status=$?
exit $status
