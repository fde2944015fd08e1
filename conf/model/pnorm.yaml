defaults: [compact_schema, _self_]
unit: pnorm
