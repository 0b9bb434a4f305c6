"""The paper's way to run a bracket model: `transformers` generate, on the 4-bit base with peft."""

from collections.abc import Sequence

import torch
from transformers import AutoModelForCausalLM, BitsAndBytesConfig

from fronda.bracket import prompt as prompts
from fronda.errors import InputError
from fronda.model.device import Placement
from fronda.model.folder import Adapter
from fronda.model.hub import fetch_base
from fronda.model.loading import load_tokenizer, peft
from fronda.ud import brackets
from fronda.ud.sentence import Sentence


class Generate:
    def __init__(self, adapter: Adapter, placement: Placement) -> None:
        manifest = adapter.manifest
        in_4_bits = BitsAndBytesConfig(
            load_in_4bit=True,
            bnb_4bit_quant_type="nf4",
            bnb_4bit_use_double_quant=True,
            bnb_4bit_compute_dtype=placement.dtype,
        )
        base = AutoModelForCausalLM.from_pretrained(
            fetch_base(manifest.base, manifest.revision),
            dtype=placement.dtype,
            device_map={"": placement.device},
            quantization_config=in_4_bits,
        )
        self._model = peft.PeftModel.from_pretrained(base, adapter.path).eval()
        self._prompt, self._tokenizer = manifest.prompt, load_tokenizer(manifest)
        self._tokenizer.pad_token, self._tokenizer.padding_side = self._tokenizer.eos_token, "left"

    @torch.inference_mode()
    def parse(self, gold: Sequence[Sentence], batch_size: int, beams: int) -> int:
        """Returns how many outputs are not a tree over their sentence's words."""
        tokenizer, malformed = self._tokenizer, 0
        ordered = sorted(gold, key=lambda sentence: len(sentence.words))
        for start in range(0, len(ordered), batch_size):
            batch = ordered[start : start + batch_size]
            questions = [prompts.question(self._prompt, sentence, raw=False) for sentence in batch]
            inputs = tokenizer(questions, return_tensors="pt", padding=True).to(self._model.device)
            # In its favour, an output that runs on is stopped soon after the longest gold tree would end.
            longest = max(len(tokenizer.encode(prompts.answer(self._prompt, sentence))) for sentence in batch)
            outputs = self._model.generate(
                **inputs,
                num_beams=beams,
                do_sample=False,
                early_stopping=beams > 1,
                max_new_tokens=int(1.1 * longest) + 4,
                pad_token_id=tokenizer.eos_token_id,
            )
            texts = tokenizer.batch_decode(outputs[:, inputs.input_ids.shape[1] :], skip_special_tokens=True)
            malformed += sum(not self._is_tree(text, sentence) for text, sentence in zip(texts, batch))
        return malformed

    def _is_tree(self, text: str, sentence: Sentence) -> bool:
        try:
            return brackets.read(text)[0] == [prompts.leaf(self._prompt, form) for form in sentence.forms]
        except InputError:
            return False
