# Set data.train and data.valid.
defaults: [data_schema]
