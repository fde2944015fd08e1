defaults: [nesterov_schema, _self_]
lr: 3e-3
