from deepspeech.cli import main

main()
