import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from fronda.nn.backbones.bilstm import BiLstmEncoder
from fronda.nn.word_embedding import word_features
from fronda.store.manifest import BiLstmShape

WORDS = ["la", "casa", "vede", "Roma", ",", "12", "perché"]


def alone(encoder, forms):
    """Plain LSTM layers over one sentence, with no reset and no padding."""
    vectors = torch.nn.functional.layer_norm(encoder.words(word_features(forms)), [encoder.hidden_size])
    hidden = torch.cat([encoder.special[1:], vectors])
    for layer in encoder.layers:
        hidden = hidden + layer(torch.nn.functional.pad(hidden, (0, 1)))[0]
    return hidden


@settings(max_examples=20)
@given(st.lists(st.lists(st.sampled_from(WORDS), min_size=1, max_size=30), min_size=1, max_size=20))
@torch.no_grad()
def test_sentences_that_share_a_row_get_the_vectors_that_they_get_alone(sentences):
    torch.manual_seed(0)
    encoder = BiLstmEncoder(BiLstmShape(width=16, layers=2, buckets=50, bucket_size=4)).eval()
    for weight in encoder.parameters():
        torch.nn.init.normal_(weight, std=0.4)
    encoder.wire_reset()
    found = encoder.encode(list(map(encoder.tokenize, sentences)))
    torch.testing.assert_close(found, torch.cat([alone(encoder, s) for s in sentences]), atol=1e-4, rtol=0)
