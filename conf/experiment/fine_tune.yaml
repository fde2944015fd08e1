# @package _global_
# Your own speech in any language: a head on Whisper's frozen encoder, and a 4-gram of the transcripts.
defaults:
  - override /model: tandem
init: multilingual-head
lm: {build: true}
