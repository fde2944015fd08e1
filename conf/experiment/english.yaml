# @package _global_
# The default model's recipe, for a GPU.
defaults:
  - override /data: english_labelled
  - override /model: tandem
  - override /augment: world
out: runs/english
model: {encoder: openai/whisper-base.en, adapters: 32}
optimizer: {lr: 2e-3}
trainer: {steps: 6000, batch_seconds: 400, validations: 10, average: 2}
lm: {file: bundled, blank_penalty: 1.5}
