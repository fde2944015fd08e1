"""The server: OpenAI's transcription endpoint, Vosk's WebSocket, and a web page."""

from deepspeech.serve.app import create_app
from deepspeech.serve.origins import Allowed
from deepspeech.serve.running import run
from deepspeech.serve.service import Limits, Service

__all__ = ["Allowed", "Limits", "Service", "create_app", "run"]
