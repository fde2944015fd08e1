#!/usr/bin/env bash
# Every GPU test and benchmark. Run it from the project folder, with the dev extra installed.
# Usage: benchmarks/gpu.sh [DATA]. With transcribed English as DATA, it also times recognition and real runs.
set -euo pipefail
python -c 'import torch; assert torch.cuda.is_available(), "PyTorch finds no GPU"'
status=0
timeout 150 python -m pytest tests/kernels tests/train/test_gpu.py -k 'cuda' || status=$?
timeout 140 python benchmarks/training.py --device cuda || status=$?
if [ $# -gt 0 ]; then
    work=$(mktemp -d)
    trap 'rm -r "$work"' EXIT
    timeout 150 python benchmarks/devices.py "$1" || status=$?
    for model in compact tandem; do
        timeout 100 python benchmarks/real_run.py "data.train=$1" "data.cache=$work/cache" "out=$work/$model" "model=$model" \
            trainer.device=cuda trainer.steps=300 trainer.batch_seconds=400 trainer.validations=1 || status=$?
    done
fi
exit $status
