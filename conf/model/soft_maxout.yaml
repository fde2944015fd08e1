defaults: [compact_schema, _self_]
unit: soft_maxout
