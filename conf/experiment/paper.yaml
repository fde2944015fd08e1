# @package _global_
# The published system: its network, its optimizer, added noise and a 4-gram.
defaults:
  - override /model: paper
  - override /optimizer: nesterov
  - override /augment: paper
lm: {build: true}
trainer: {batch_seconds: 20}  # for a CPU; raise it on a GPU
