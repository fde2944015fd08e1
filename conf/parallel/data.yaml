# Each process takes a share of each batch.
time_split: false
