# The bundled model's sources, which docs/model-card.md describes.
defaults: [data_schema, _self_]
root: data/english
train:
  - ${..root}/librispeech.jsonl
  - ${..root}/lossless.jsonl
  - ${..root}/common_voice.jsonl
  - ${..root}/labelled.jsonl
  - ${..root}/speechocean.jsonl
  - ${..root}/arctic.jsonl
  - ${..root}/an4.jsonl
weights: [1, 0.3, 1, 0.8, 0.5, 0.4, 0.4]
valid: ${.root}/valid.jsonl
language: en
max_seconds: 35
