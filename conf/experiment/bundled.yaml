# @package _global_
# The bundled model's recipe, for a GPU. It goes on from the weights that ship.
defaults:
  - override /data: english
  - override /augment: world
out: runs/bundled
init: bundled
model: {depth: 8}
optimizer: {lr: 1.5e-3, warmup_steps: 150, weight_decay: 0.07, cooldown: 0.8}
trainer: {minutes: 12, batch_seconds: 800, validations: 10, average: 2}
lm: {file: bundled}
