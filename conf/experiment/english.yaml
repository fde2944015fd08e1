# @package _global_
# The default model's recipe.
defaults:
  - override /data: english
  - override /model: tandem
  - override /augment: world
out: runs/english
model: {encoder: openai/whisper-base.en}
optimizer: {lr: 2e-3}
trainer: {minutes: 48, batch_seconds: 120, validations: 8, average: 2}
lm: {file: bundled, blank_penalty: 1.5}
