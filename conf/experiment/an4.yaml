# @package _global_
# Five minutes on a CPU.
defaults:
  - override /data: an4
out: runs/an4
trainer: {minutes: 5}
lm: {build: true}
