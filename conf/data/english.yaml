# The English models' sources, which docs/model-card.md describes.
defaults: [data_schema, _self_]
root: data/english
train:
  - ${..root}/speech/librispeech.jsonl
  - ${..root}/speech/common_voice.jsonl
  - ${..root}/speech/speechocean.jsonl
  - ${..root}/speech/an4.jsonl
  - ${..root}/synthesized.jsonl
valid: ${.root}/speech/valid.jsonl
language: en
alphabet: ${assets:}/alphabet.txt
max_seconds: 35
draws: 1
