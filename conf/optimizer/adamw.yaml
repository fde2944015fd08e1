defaults: [adamw_schema, _self_]
lr: 1.5e-3
warmup_steps: 200
