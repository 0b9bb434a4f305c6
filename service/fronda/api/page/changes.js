// How an alternative tree differs from the best one.

const CHANGES_NAMED = 3;

/** The words that the best tree lacks or attaches otherwise, each with its counterpart there, if any. */
function changedWords(words, best) {
  // A model that finds the words may find others for each tree, so ids cannot be compared.
  const key = (word) => (word ? `${word.start} ${word.end} ${word.form}` : "root");
  const unmatched = [...best];
  return words.flatMap((word) => {
    const at = unmatched.findIndex((other) => key(other) === key(word));
    const [other] = at < 0 ? [] : unmatched.splice(at, 1);
    const isSame = other?.deprel === word.deprel && key(best[other.head - 1]) === key(words[word.head - 1]);
    return isSame ? [] : [{ word, other }];
  });
}

function describeChanges(changes, words, best) {
  const named = changes.slice(0, CHANGES_NAMED).map(({ word, other }) =>
    other ? `“${word.form}” is ${describeArc(word, words)}, not ${describeArc(other, best)}` : `“${word.form}” is not a word of tree 1`);
  if (changes.length > named.length) named.push(`and ${changes.length - named.length} more`);
  return named.join("; ");
}
