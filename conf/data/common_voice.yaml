# After `deepspeech data prepare common_voice data/common_voice`.
defaults: [data_schema, _self_]
root: data/common_voice
train: ${.root}/train.jsonl
valid: ${.root}/dev.jsonl
