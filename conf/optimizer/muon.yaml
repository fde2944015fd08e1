defaults: [muon_schema, _self_]
lr: 2.5e-3
