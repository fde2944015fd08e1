# @package _global_
# Any language, starting from the bundled English model.
defaults:
  - override /data: common_voice
out: runs/common_voice
init: bundled
model: {dropout: 0.1}
lm: {build: true}
