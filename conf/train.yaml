# deepspeech/train/config.py lists every setting. `deepspeech train --cfg job` prints them as composed.
defaults:
  - schema
  - data: custom
  - model: compact
  - augment: standard
  - optimizer: muon
  - parallel: data
  - _self_
  - experiment: null
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

# All that a run writes goes under `out`.
hydra:
  output_subdir: null
  run:
    dir: .
  sweep:
    dir: ${out}
    subdir: .
  help:
    app_name: deepspeech train
    template: |
      Train a model, or resume a run. It writes DIR/model.

        deepspeech train data.train=DATA data.valid=DATA out=DIR [GROUP=OPTION]... [SETTING=VALUE]...

      Groups:
        experiment: demo, paper, an4, librispeech, common_voice, english, fine_tune,
          distill, adapt, adapt_input, low_rank, sequence
        model: compact, paper, vgg, maxout, soft_maxout, pnorm
        augment: standard, strong, paper, none
        optimizer: muon, adamw, nesterov
        parallel: data, time_split

      Hydra's --multirun, --cfg job and --config-dir DIR work too. Settings:

      $CONFIG
