# @package _global_
# The bundled model's recipe.
defaults:
  - override /data: bundled
  - override /augment: strong
out: runs/bundled
model: {depth: 8}
augment:
  ramp_steps: 0
  noise: {path: "${data.root}/noise", probability: 0.25, snr: [5, 25], alone: 0.08}
  babble: {probability: 0.24, snr: [6, 20]}
  reverb: {probability: 0.12}
  telephone: {probability: 0.18, low: [20, 400]}
  gain: {probability: 0.02}
  lombard: {probability: 0.02}
  warp: {probability: 0.6}
optimizer: {lr: 7.0e-4, weight_decay: 0.07, cooldown: 0.95}
trainer: {minutes: 95, validations: 10, average: 2}
