from deepspeech.cli.data import check, label, prepare, split
from deepspeech.cli.options import group

app = group("Fetch, check, split and label speech.")
app.command()(prepare.prepare)
app.command()(check.check)
app.command()(split.split)
app.command()(label.label)
