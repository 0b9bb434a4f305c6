// The tooltip with a word's details. It lies wholly in the window, and shows only while its word does.

const TOOLTIP_MARGIN = 8;

let tooltipWord = null;

const describeArc = (word, words) => (word.head ? `${word.deprel} of ${words[word.head - 1].form}` : word.deprel);

function describeWord(word, words) {
  return [
    word.form,
    describeArc(word, words),
    word.lemma && `Lemma: ${word.lemma}`,
    word.upos && `Part of speech: ${word.upos}`,
    word.xpos && `Treebank tag: ${word.xpos}`,
    ...Object.entries(word.feats ?? {}).map(([name, value]) => `${name}: ${value}`),
    word.confidence !== null && `Confidence: ${Math.floor(100 * word.confidence)}%`,
  ].filter(Boolean).join("\n");
}

function showTooltip(node) {
  tooltipWord = node;
  $("tip").textContent = node.ariaLabel;
  placeTooltip();
}

function hideTooltip() {
  tooltipWord = null;
  $("tip").hidden = true;
}

function isInView(node) {
  const [box, frame] = [node, node.closest(".picture")].map((element) => element.getBoundingClientRect());
  const middle = (box.left + box.right) / 2;
  return frame.left < middle && middle < frame.right && box.bottom > 0 && box.top < innerHeight;
}

/** Below the word if there is room, or else above it, or else beside it. */
function placeTooltip() {
  const tip = $("tip");
  tip.hidden = !(tooltipWord?.isConnected && isInView(tooltipWord));
  if (tip.hidden) return;
  const [box, gap] = [tooltipWord.getBoundingClientRect(), TOOLTIP_MARGIN];
  const { clientWidth, clientHeight } = document.documentElement;
  const [maxLeft, maxTop] = [clientWidth - tip.offsetWidth - gap, clientHeight - tip.offsetHeight - gap];
  let [left, top] = [box.left, box.bottom + gap];
  if (top > maxTop) top = box.top - gap - tip.offsetHeight;
  if (top < gap) left = box.right + gap <= maxLeft ? box.right + gap : box.left - gap - tip.offsetWidth;
  tip.style.left = `${Math.max(gap, Math.min(left, maxLeft))}px`;
  tip.style.top = `${Math.max(gap, Math.min(top, maxTop))}px`;
}

addEventListener("scroll", placeTooltip, { capture: true }); // A picture's own scrolling does not bubble.
addEventListener("resize", placeTooltip);
addEventListener("keydown", (event) => event.key === "Escape" && hideTooltip());
