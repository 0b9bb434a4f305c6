"""The manifest that a U-DepPLLaMA adapter would have, since those are published without one."""

from fronda.store.manifest import Manifest, Prompt

_PROMPT = "\n### Input:\n{sentence}\n### Answer:\n"

_UNIVERSAL = """acl advcl advmod amod appos aux case cc ccomp clf compound conj cop csubj dep det discourse
dislocated expl fixed flat goeswith iobj list mark nmod nsubj nummod obj obl orphan parataxis punct
reparandum root vocative xcomp"""

_SUBTYPES = """acl:relcl advcl:relcl advmod:emph aux:caus aux:pass aux:tense cc:preconj compound:lvc
compound:prt csubj:outer csubj:pass det:numgov det:poss det:predet discourse:emo expl:impers expl:pass
expl:pv expl:subj flat:foreign flat:name nmod:npmod nmod:poss nmod:tmod nsubj:caus nsubj:outer nsubj:pass
nummod:gov obl:agent obl:arg obl:mod obl:npmod obl:tmod parataxis:hashtag vocative:mention"""
"""The usual ones, which the draft table can then predict. Any other is allowed too."""


def published_manifest(base: str) -> Manifest:
    return Manifest(
        method="bracket",
        base=base,
        prompt=Prompt(words=_PROMPT, raw=_PROMPT, verbatim=True),
        labels=sorted(_UNIVERSAL.split() + _SUBTYPES.split()),
        open_subtypes=True,
        languages=[],
    )
