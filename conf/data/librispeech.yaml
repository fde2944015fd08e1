# After `deepspeech data prepare librispeech data/librispeech`.
defaults: [data_schema, _self_]
root: data/librispeech
train: ${.root}/train-clean-100.jsonl
valid: ${.root}/dev-clean.jsonl
