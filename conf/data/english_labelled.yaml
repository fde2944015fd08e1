# The English sources, and the speech that english-large has labelled.
defaults: [english, _self_]
train:
  - ${..root}/speech/librispeech.jsonl
  - ${..root}/speech/common_voice.jsonl
  - ${..root}/speech/speechocean.jsonl
  - ${..root}/speech/arctic.jsonl
  - ${..root}/speech/an4.jsonl
  - ${..root}/synthesized.jsonl
  - ${..root}/labelled.jsonl
weights: [1, 1.2, 0.5, 0.3, 0.8, 0.6, 1]
