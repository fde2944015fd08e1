from deepspeech.cli.lm import evaluate, neural, ngrams
from deepspeech.cli.options import group

app = group("Build, train, mix and measure language models.")
for command in (ngrams.build, ngrams.convert, neural.train, neural.mix):
    app.command()(command)
app.command("eval")(evaluate.evaluate)
