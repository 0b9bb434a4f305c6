// What the scripts share. They run in one scope, in the order in which index.html lists them.

const $ = (id) => document.getElementById(id);
const plural = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

const state = {
  models: [],
  answer: null, // { document, trees }, as the server sent it
  chosen: [], // for each sentence, which of its trees is shown
  view: "svg",
};

/** The words and score of each tree of a sentence, best first. */
function treesOf(i) {
  const { score, words, alternatives } = state.answer.document.sentences[i];
  return [{ score, words }, ...alternatives];
}

/** A new SVG element with the chosen tree of a sentence. */
function pictureOf(i) {
  return new DOMParser().parseFromString(state.answer.trees[i][state.chosen[i]].svg, "image/svg+xml").documentElement;
}

function setAttributes(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

const svgElement = (name, attributes = {}) =>
  setAttributes(document.createElementNS("http://www.w3.org/2000/svg", name), attributes);
