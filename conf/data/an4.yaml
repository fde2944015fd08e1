# After `deepspeech data prepare an4 data/an4`.
defaults: [data_schema, _self_]
root: data/an4
train: ${.root}/train.jsonl
valid: ${.root}/valid.jsonl
