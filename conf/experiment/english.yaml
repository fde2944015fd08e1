# @package _global_
# The default model's recipe, for a GPU.
defaults:
  - override /data: english
  - override /model: tandem
  - override /augment: world
out: runs/english
model: {encoder: openai/whisper-base.en, adapters: 64}
optimizer: {lr: 1.5e-3, warmup_steps: 150, weight_decay: 0.1, adapter_scale: 0.4, cooldown: 0.8}
trainer: {minutes: 12, batch_seconds: 400, validations: 10, average: 2}
lm: {file: bundled}
