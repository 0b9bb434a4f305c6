// A card for each sentence: its text, its language, its picture, and the buttons that step through its trees.

const CARDS_AT_A_TIME = 30;

const hasMoreCards = () => $("trees").children.length < state.chosen.length;

function addCards() {
  const first = $("trees").children.length;
  const isMixed = languagesOf(state.answer.document).length > 1;
  for (let i = first; i < Math.min(first + CARDS_AT_A_TIME, state.chosen.length); i++) {
    const card = newCard(i, isMixed);
    $("trees").append(card);
    drawCard(card, i);
  }
  $("more").hidden = !hasMoreCards();
  updateLegend();
}

function redrawCards() {
  [...$("trees").children].forEach(drawCard);
  updateLegend();
}

function newCard(i, isMixed) {
  const { text, lang, foreign } = state.answer.document.sentences[i];
  const card = $("card").content.firstElementChild.cloneNode(true);
  Object.assign(card.querySelector("p"), { textContent: text, lang: foreign ?? lang ?? "" });
  const badge = card.querySelector(".language");
  badge.hidden = !lang || !(isMixed || foreign);
  badge.textContent = foreign ? `${languageName(foreign)}, parsed as ${languageName(lang)}` : languageName(lang);
  badge.classList.toggle("foreign", Boolean(foreign));
  card.querySelector(".steps").hidden = treesOf(i).length === 1;
  card.querySelectorAll("button").forEach((button, isNext) => {
    button.onclick = () => {
      state.chosen[i] = Math.max(0, Math.min(treesOf(i).length - 1, state.chosen[i] + (isNext ? 1 : -1)));
      drawCard(card, i);
      updateLegend();
      card.querySelector(".word.changed")?.scrollIntoView({ block: "nearest", inline: "center" });
    };
  });
  return card;
}

function drawCard(card, i) {
  const [trees, chosen] = [treesOf(i), state.chosen[i]];
  const { words, score } = trees[chosen];
  const [frame, svg] = [card.querySelector(".picture"), pictureOf(i)];
  const changes = chosen ? changedWords(words, trees[0].words) : [];
  hideTooltip();
  if ($("wrap").checked) fitDiagram(svg, words, frame.clientWidth);
  for (const { word } of changes) partsOf(svg, word).forEach((part) => part.classList.add("changed"));
  connectWords(svg, words);
  frame.replaceChildren(svg);
  card.querySelector("output").textContent = `Tree ${chosen + 1} of ${trees.length}, score ${score.toFixed(2)}`;
  card.querySelector(".changes").textContent = describeChanges(changes, words, trees[0].words);
  card.querySelectorAll("button").forEach((button, isNext) => {
    button.ariaDisabled = chosen === (isNext ? trees.length - 1 : 0);
  });
}

/** A word's text, and the lines and labels of the arc to it. */
const partsOf = (svg, word) => svg.querySelectorAll(`[data-id="${word.id}"]`);

/** Let the pointer and the keyboard reach each word. */
function connectWords(svg, words) {
  const nodes = [...svg.querySelectorAll(".word")];
  const x = (node) => Number(node.firstElementChild.getAttribute("x"));
  const isMirrored = x(nodes[0]) > x(nodes.at(-1));
  words.forEach((word, k) => {
    const node = nodes[k];
    const highlight = (on) => {
      partsOf(svg, word).forEach((part) => part.classList.toggle("lit", on));
      nodes[word.head - 1]?.classList.toggle("head", on);
    };
    node.tabIndex = k ? -1 : 0; // Tab stops once in a sentence, and the arrow keys go along it.
    node.role = "img";
    node.ariaLabel = describeWord(word, words);
    // Not mouseenter, which also fires when a new picture is drawn under a pointer at rest.
    node.onmousemove = node.onfocus = () => (highlight(true), showTooltip(node));
    node.onmouseleave = node.onblur = () => (highlight(false), tooltipWord === node && hideTooltip());
    node.onkeydown = (event) => {
      const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      if (!step) return;
      event.preventDefault();
      nodes[k + (isMirrored ? -step : step)]?.focus();
    };
  });
}

function updateLegend() {
  const { sentences } = state.answer.document;
  $("faint").hidden = sentences.every(({ words }) => words[0].confidence === null);
  $("orange").hidden = sentences.every(({ alternatives }) => !alternatives.length);
  $("continued").hidden = !$("trees").querySelector(".continues");
}
