# deepspeech/training/config.py lists every setting. `deepspeech train --cfg job` prints them as composed.
defaults:
  - schema
  - data: custom
  - model: compact
  - augment: standard
  - optimizer: muon
  - parallel: data
  - _self_
  - experiment: null
