"""Real models of a tiny size, with real tokenizers and random weights."""

import torch
from transformers import AutoModel, AutoModelForCausalLM, AutoTokenizer, LlamaConfig, XLMRobertaConfig

from fronda.nn.backbones.libraries import peft
from fronda.nn.device import Placement
from fronda_trainer.fit import fit
from fronda_trainer.output import Output
from fronda_trainer.recipe import BUILT_IN, Recipe
from fronda_trainer.run import Run
from fronda_trainer.treebank import Treebank

FLOAT32 = Placement(torch.device("cpu"), torch.float32, keep_4bit=False)
SIZE = {"hidden_size": 64, "intermediate_size": 128, "num_hidden_layers": 2, "num_attention_heads": 4}
PROJECTIONS = ["q_proj", "k_proj", "v_proj", "o_proj", "gate_proj", "up_proj", "down_proj"]


def tokenizer_of(recipe):
    recipe = Recipe.load(recipe)
    return AutoTokenizer.from_pretrained(recipe.base, revision=recipe.revision)


def llama(folder, tokenizer, **changes):
    torch.manual_seed(0)
    options = {"num_key_value_heads": 2, "max_position_embeddings": 4096, "initializer_range": 0.15}
    config = LlamaConfig(vocab_size=len(tokenizer), **SIZE | options | changes)
    AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def xlmr(folder):
    torch.manual_seed(0)
    tokenizer = tokenizer_of("pointer-small")
    options = {"max_position_embeddings": 130, "type_vocab_size": 1, "initializer_range": 0.1}
    AutoModel.from_config(XLMRobertaConfig(vocab_size=len(tokenizer), **SIZE | options)).save_pretrained(
        folder
    )
    tokenizer.save_pretrained(folder)
    return folder


def published(folder, base, seed=1):
    """A folder as peft itself writes it, in the shape of the U-DepPLLaMA adapters."""
    torch.manual_seed(seed)
    config = peft.LoraConfig(
        r=8, lora_alpha=16, lora_dropout=0.05, target_modules=[*PROJECTIONS, "lm_head"], task_type="CAUSAL_LM"
    )
    model = peft.get_peft_model(AutoModelForCausalLM.from_pretrained(str(base), use_kernels=False), config)
    for name, weight in model.named_parameters():
        if "lora_B" in name:
            torch.nn.init.normal_(weight, std=0.1)
    model.save_pretrained(folder, save_embedding_layers=True)
    return folder


def recipe_file(folder, name, **training):
    """A built-in recipe with other training settings."""
    head = (BUILT_IN / f"{name}.toml").read_text().partition("[training]")[0]
    path = folder / f"{name}.toml"
    path.write_text(
        head + "[training]\n" + "".join(f"{key} = {value!r}\n" for key, value in training.items())
    )
    return path


def train(recipe, base, treebanks, out, start=None, placement=FLOAT32, **training):
    recipe = Recipe.load(recipe).on(base and str(base), start)
    recipe.training = recipe.training.model_copy(update={"dev_sentences": 20, "weights": {}} | training)
    files = (paths if isinstance(paths, list) else [paths] for paths in treebanks)
    fit(
        Run(recipe, *(list(map(Treebank.read, paths)) for paths in files), start),
        Output(out, False),
        placement,
    )
    return out
