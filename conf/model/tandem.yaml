# A BiRNN on a frozen, pretrained encoder: any Whisper model on the hub or in a folder.
defaults: [tandem_schema]
