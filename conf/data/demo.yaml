defaults: [data_schema, _self_]
train: ${assets:}/demo/train.jsonl
valid: ${assets:}/demo/valid.jsonl
