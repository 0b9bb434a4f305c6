"""The paper's way to run a bracket model: `transformers` generate, on the 4-bit base with peft."""

from collections.abc import Sequence

import torch
from transformers import AutoModelForCausalLM

from fronda.errors import InputError
from fronda.methods.bracket import prompt as prompts
from fronda.nn.backbones.libraries import peft
from fronda.nn.backbones.loading import in_4_bits, load_tokenizer
from fronda.nn.device import Placement
from fronda.store.folder import Adapter
from fronda.store.hub import fetch_base
from fronda.ud.formats import brackets
from fronda.ud.sentence import Sentence
from fronda.ud.word import Arc


class FreeText:
    """Prompts and answers, for a peer that has no grammar."""

    def __init__(self, adapter: Adapter) -> None:
        self._prompt, self.tokenizer = adapter.manifest.prompt, load_tokenizer(adapter.manifest)

    def question(self, sentence: Sentence) -> str:
        return prompts.question(self._prompt, sentence, raw=False)

    def most_tokens(self, gold: Sentence) -> int:
        """In the peer's favour, an output that runs on is stopped soon after the gold tree would end."""
        return int(1.1 * len(self.tokenizer.encode(prompts.answer(self._prompt, gold)))) + 4

    def arcs(self, text: str, sentence: Sentence) -> list[Arc] | None:
        """None, if the output is not a tree over the sentence's words."""
        try:
            leaves, arcs = brackets.read(text)
        except InputError:
            return None
        return arcs if leaves == [prompts.leaf(self._prompt, form) for form in sentence.forms] else None


class Generate:
    """Parses batches with `generate`, and no grammar."""

    def __init__(self, adapter: Adapter, placement: Placement) -> None:
        base = AutoModelForCausalLM.from_pretrained(
            fetch_base(adapter.manifest.base, adapter.manifest.revision),
            dtype=placement.dtype,
            device_map={"": placement.device},
            quantization_config=in_4_bits(placement),
            use_kernels=False,
        )
        self._model, self._text = peft.PeftModel.from_pretrained(base, adapter.path).eval(), FreeText(adapter)
        self._text.tokenizer.pad_token = self._text.tokenizer.eos_token

    @torch.inference_mode()
    def parse(self, batch: Sequence[Sentence], beams: int) -> list[list[Arc] | None]:
        tokenizer, questions = self._text.tokenizer, list(map(self._text.question, batch))
        inputs = tokenizer(questions, return_tensors="pt", padding=True, padding_side="left")
        outputs = self._model.generate(
            **inputs.to(self._model.device),
            num_beams=beams,
            do_sample=False,
            early_stopping=beams > 1,
            max_new_tokens=max(map(self._text.most_tokens, batch)),
            pad_token_id=tokenizer.eos_token_id,
        )
        texts = tokenizer.batch_decode(outputs[:, inputs.input_ids.shape[1] :], skip_special_tokens=True)
        return list(map(self._text.arcs, texts, batch))
