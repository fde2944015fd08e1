"""Every Triton kernel compiles for Hopper, and for an older GPU, with none at hand.

The interpreter replaces the compiler for a whole process, so this file also runs as a script.
"""

import os
import subprocess
import sys

import pytest

INDICES = {"lengths", "targets", "frames", "target_lengths"}
NUMBERS = {"batch", "steps", "ahead", "step", "labels", "longest"}


def compile_all():
    import triton
    from triton.backends.compiler import GPUTarget

    from deepspeech.kernels import ctc_triton, scan_triton

    def build(kernel, capability, dtype, **constants):
        kinds = dict.fromkeys(INDICES, "*i64") | dict.fromkeys(NUMBERS, "i32") | dict.fromkeys(constants, "constexpr")
        kinds |= {"scores": "*fp64", "totals": "*fp64"}
        source = triton.compiler.ASTSource(
            kernel, {name: kinds.get(name, f"*{dtype}") for name in kernel.arg_names}, constants
        )
        compiled = triton.compile(source, GPUTarget("cuda", capability, 32))
        print(kernel.__name__, capability, len(compiled.asm["cubin"]) > 0)

    for capability, dtype, backward in ((90, "bf16", False), (90, "bf16", True), (80, "fp32", False)):
        shared = {"BLOCKS": 2, "BACKWARD": backward, "ROWS": 16}
        build(scan_triton.resident, capability, dtype, UNITS=64, COLUMNS=64, **shared)
        build(scan_triton.one_step, capability, dtype, UNITS=2048, COLUMNS=32, DEPTH=128, **shared)
    for kernel in (ctc_triton.recurse, ctc_triton.spread):
        build(kernel, 90, "fp32", WIDTH=256)


def test_kernels_compile_for_sm_90():
    pytest.importorskip("triton")
    done = subprocess.run(
        [sys.executable, __file__], env=os.environ | {"TRITON_INTERPRET": "0"}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.count(" 90 True") == 6


if __name__ == "__main__":
    compile_all()
