# Deep Speech as published: 31 M parameters.
defaults: [paper_schema]
