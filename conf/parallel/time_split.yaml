# Processes work in pairs, each holding half of every clip's frames.
time_split: true
