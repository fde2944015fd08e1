# @package _global_
# For a GPU. These sizes are a starting point, not tuned.
defaults:
  - override /data: librispeech
out: runs/librispeech
data: {language: en}
model: {width: 384, depth: 10, dropout: 0.1}
optimizer: {lr: 1.5e-3, warmup_steps: 500}
trainer: {epochs: 60, batch_seconds: 600, validations: 30}
lm: {build: true}
