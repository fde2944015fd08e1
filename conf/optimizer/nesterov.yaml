defaults: [nesterov_schema, _self_]
lr: 5e-3
