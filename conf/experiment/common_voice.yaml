# @package _global_
# Any language of Common Voice, as fine_tune trains it.
defaults:
  - override /data: common_voice
  - override /model: tandem
out: runs/common_voice
init: multilingual-head
lm: {build: true}
