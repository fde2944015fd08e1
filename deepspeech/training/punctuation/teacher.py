"""A pretrained text encoder that learns to punctuate, and then teaches the tagger."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from deepspeech.errors import InputError, first_line
from deepspeech.folder.tagger import OUTPUTS

PIECES = 4  # of a word, at most


class Teacher(nn.Module):
    pieces: Tensor  # [words, PIECES], padded with -1

    def __init__(self, name: str, words: Sequence[str]) -> None:
        from transformers import AutoModel, AutoTokenizer

        super().__init__()
        try:
            tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
            self.encoder = AutoModel.from_pretrained(name, use_safetensors=True, trust_remote_code=False)
        except (OSError, ValueError) as error:
            raise InputError(f"{name}: the teacher cannot be opened ({first_line(error)})") from error
        if None in (tokenizer.cls_token_id, tokenizer.pad_token_id):
            raise InputError(f"{name}: the teacher must be a text encoder, such as BERT or RoBERTa")
        self._start, self._padding = tokenizer.cls_token_id, tokenizer.pad_token_id
        self.head = nn.Linear(self.encoder.config.hidden_size, OUTPUTS)
        split = tokenizer([f" {word}" for word in words], add_special_tokens=False)["input_ids"]
        rows = [[*(row or [tokenizer.unk_token_id]), *[-1] * PIECES][:PIECES] for row in split]
        self.register_buffer("pieces", torch.tensor(rows), persistent=False)

    def forward(self, words: Tensor) -> Tensor:
        """[words, batch] numbers -> [words, batch, marks + cases] logits, read at each word's last piece."""
        pieces = self.pieces[words.T].flatten(1)
        places = (pieces >= 0).cumsum(1)
        size = 16 * (int(places.max()) // 16 + 1)  # a GPU plans each new length
        tokens = pieces.new_full((len(pieces), size), self._padding).scatter_(1, places * (pieces >= 0), pieces)
        tokens[:, 0] = self._start
        states = self.encoder(tokens, attention_mask=tokens != self._padding).last_hidden_state
        last = places[:, PIECES - 1 :: PIECES, None].expand(-1, -1, OUTPUTS)
        return self.head(states).gather(1, last).transpose(0, 1)

    @torch.no_grad()
    def vectors(self, words: Tensor, size: int) -> Tensor:
        """[words, size] principal components of its own word vectors, with a variance of 1."""
        pieces = self.pieces[words]
        table = self.encoder.get_input_embeddings().weight.float()
        means = (table[pieces] * (pieces >= 0)[..., None]).sum(1) / (pieces >= 0).sum(1, keepdim=True)
        means -= means.mean(0)
        components = means @ torch.linalg.eigh(means.T @ means).eigenvectors[:, -size:]
        return nn.functional.pad(components / components.std(), (0, size - components.shape[1]))
