"""A bracket model in plain `transformers` and peft: no packing, no cache, no drafts, and the LoRA unmerged."""

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, BitsAndBytesConfig

from fronda.methods.bracket import prompt as prompts
from fronda.methods.bracket.grammar import START, Grammar, TokenTries
from fronda.methods.bracket.lattice import Lattice
from fronda.methods.bracket.vocabulary import Vocabulary
from fronda.nn.backbones.libraries import bnb, peft
from fronda.store.folder import Adapter
from fronda.ud.formats import brackets
from fronda.ud.sentence import Sentence


class PlainBracket:
    def __init__(self, folder, dtype=torch.float32):
        self.manifest = manifest = Adapter.find(str(folder)).manifest
        nf4 = BitsAndBytesConfig(
            load_in_4bit=True,
            bnb_4bit_quant_type="nf4",
            bnb_4bit_use_double_quant=True,
            bnb_4bit_compute_dtype=dtype,
        )
        base = AutoModelForCausalLM.from_pretrained(
            manifest.base, dtype=dtype, quantization_config=nf4, device_map="cpu"
        )
        for layer in base.modules():
            if isinstance(layer, bnb.nn.Linear4bit):
                layer.support_avx512bf16_for_cpu = False  # That kernel always computes in bfloat16.
        self.model = peft.PeftModel.from_pretrained(base, folder).eval()
        self.vocabulary = Vocabulary(AutoTokenizer.from_pretrained(manifest.base))
        self.tries = TokenTries(self.vocabulary, manifest.labels, manifest.open_subtypes)

    @torch.no_grad()
    def scores(self, tokens, moves):
        logits = self.model(input_ids=torch.tensor([tokens]), logits_to_keep=1).logits[0, -1].float()
        total = logits[list({*moves, *self.tries.structure})].logsumexp(0)
        return dict(zip(moves, (logits[list(moves)] - total).tolist()))

    def greedy(self, words):
        """The arcs and the score of taking the likeliest allowed token each time."""
        sentence = Sentence.from_words(words)
        grammar = Grammar(self.tries, Lattice(sentence, self.manifest.prompt))
        prompt = self.vocabulary.encode(prompts.question(self.manifest.prompt, sentence, raw=False))
        total, tokens, state = 0.0, [], START
        while moves := grammar.moves(state):
            score, token = 0.0, next(iter(moves))
            if len(moves) > 1 and not grammar.is_decided(state):
                token, score = max(self.scores(prompt + tokens, moves).items(), key=lambda move: move[1])
            total, tokens, state = total + score, [*tokens, token], moves[token]
        return brackets.read(self.vocabulary.spell(tokens).decode())[1], total
