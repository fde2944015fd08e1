# @package _global_
# The bundled model's recipe.
defaults:
  - override /data: english
  - override /augment: strong
out: runs/english
model: {depth: 8}
augment:
  noise: {path: "${data.root}/noise", alone: 0.06}
  babble: {probability: 0.22, snr: [6, 20]}
optimizer: {lr: 2e-3, weight_decay: 0.07}
trainer: {minutes: 100}
