# @package _global_
# A minute on the synthesized clips that ship with the package.
defaults:
  - override /data: demo
out: runs/demo
model: {width: 128, depth: 3}
trainer: {minutes: 0.7, batch_seconds: 20}
optimizer: {lr: 4e-3}
