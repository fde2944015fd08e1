# @package _global_
# The recipe of english-large, for a GPU.
defaults:
  - override /data: english
  - override /model: tandem
  - override /augment: world
out: runs/english-large
model: {encoder: openai/whisper-small.en, adapters: 16}
optimizer: {lr: 1.5e-3}
trainer: {steps: 6000, batch_seconds: 240, validations: 10, average: 2}
lm: {file: bundled, blank_penalty: 1.5}
