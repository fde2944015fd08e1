# @package _global_
# The bundled model's recipe, for a GPU.
defaults:
  - override /data: english_labelled
  - override /augment: world
out: runs/bundled
init: bundled
model: {dropout: 0.05}
teacher: {model: english-large}
augment:
  ramp_steps: 0
  masks: {probability: 1.0}
optimizer: {lr: 1.5e-3, weight_decay: 0.07, cooldown: 0.8}
trainer: {steps: 8000, batch_seconds: 700, validations: 10, average: 2}
lm: {file: bundled, blank_penalty: 1.0}
