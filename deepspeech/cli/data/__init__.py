from deepspeech.cli.data import check, label, prepare, shard, split
from deepspeech.cli.options import group

app = group("Fetch, check, split, shard and label speech.")
app.command()(prepare.prepare)
app.command()(check.check)
app.command()(split.split)
app.command()(shard.shard)
app.command()(label.label)
