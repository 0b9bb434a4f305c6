"use strict";

const EXAMPLES = [
  ["it", "Il treno della notte parte domani. Nessuno dorme."],
  ["it", "Vorrei dirglielo prima che parta dall’isola."],
  ["en", "She saw the man with a telescope."],
  ["fr", "Nous avons parlé du projet au directeur."],
  ["es", "Los niños llegaron al mercado del pueblo."],
];
const FILES = { svg: "trees.svg", conllu: "trees.conllu", bracket: "trees.txt", json: "trees.json" };
const PAGE = 30; // sentences drawn at a time

const $ = (id) => document.getElementById(id);
const languageName = (code) => new Intl.DisplayNames(["en"], { type: "language" }).of(code);

let models = [];
let answer = null; // { document, trees }, as the server sent it
let chosen = []; // for each sentence, which of its trees is shown
let view = "svg";
let running = null;

async function call(path, body, signal) {
  const headers = $("key").value ? { Authorization: `Bearer ${$("key").value}` } : {};
  const response = await fetch(path, { method: body ? "POST" : "GET", headers, body: JSON.stringify(body), signal })
    .catch((error) => Promise.reject(signal?.aborted ? error : new Error("The server cannot be reached.")));
  $("login").hidden = response.status !== 401;
  if (response.status === 401) {
    $("key").focus();
    throw new Error($("key").value ? "That API key is wrong." : "");
  }
  if (response.ok) return response.json();
  const { detail } = await response.json().catch(() => ({ detail: `the server answered ${response.status}` }));
  throw new Error(`${detail[0].toUpperCase()}${detail.slice(1)}.`.replace("give lang", "choose a language"));
}

function complain(message) {
  $("error").textContent = message;
  $("error").hidden = !message;
}

async function loadModels() {
  ({ models } = await call("models"));
  complain("");
  $("model").replaceChildren(new Option("automatic", ""), ...models.map((model) => new Option(model.name)));
  offerOptions();
}

function offerOptions() {
  const able = models.filter((model) => ["", model.name].includes($("model").value));
  const languages = [...new Set(able.flatMap((model) => model.languages))];
  const before = $("lang").value;
  $("lang").replaceChildren(new Option("detect", ""), ...languages.map((code) => new Option(languageName(code), code)));
  $("lang").value = languages.includes(before) ? before : "";
  $("beam").disabled = able[0].method === "pointer";
  $("beam").title = $("beam").disabled ? "A pointer model searches exactly, and needs no beam" : "";
  const examples = EXAMPLES.filter(([code]) => !languages.length || languages.includes(code));
  $("examples").replaceChildren(...examples.map(([, text]) => {
    const button = Object.assign(document.createElement("button"), { type: "button", textContent: text });
    button.onclick = () => {
      [$("text").value, $("lang").value] = [text, ""];
      parse();
    };
    return button;
  }));
}

async function parse() {
  running?.abort();
  const { signal } = (running = new AbortController());
  const request = {
    text: $("text").value.toWellFormed(),
    model: $("model").value || null,
    lang: $("lang").value || null,
    beam_size: (!$("beam").disabled && Number($("beam").value)) || null,
    n_best: Number($("best").value) || 1,
  };
  complain("");
  $("status").textContent = "Parsing…";
  const began = performance.now();
  try {
    answer = await call("view", request, signal);
  } catch (error) {
    if (signal.aborted) return;
    $("status").textContent = "";
    $("answer").hidden = true;
    return complain(error.message);
  }
  const { model, lang, sentences } = answer.document;
  const count = `${sentences.length} sentence${sentences.length === 1 ? "" : "s"}`;
  const facts = [count, lang && languageName(lang), model, `${Math.round(performance.now() - began)} ms`];
  $("status").textContent = sentences.length ? facts.filter(Boolean).join(" · ") : "There are no words in this text.";
  $("answer").hidden = !sentences.length;
  chosen = sentences.map(() => 0);
  $("trees").replaceChildren();
  addCards();
  show(view);
}

function addCards() {
  const first = $("trees").children.length;
  for (let i = first; i < Math.min(first + PAGE, chosen.length); i++) {
    const card = $("card").content.firstElementChild.cloneNode(true);
    card.querySelector("p").textContent = answer.document.sentences[i].text;
    card.querySelector(".steps").hidden = answer.trees[i].length === 1;
    card.querySelectorAll("button").forEach((button, isNext) => {
      button.onclick = () => {
        chosen[i] = Math.max(0, Math.min(answer.trees[i].length - 1, chosen[i] + (isNext ? 1 : -1)));
        draw(card, i);
      };
    });
    draw(card, i);
    $("trees").append(card);
  }
  $("more").hidden = $("trees").children.length === chosen.length;
}

const picture = (i) =>
  new DOMParser().parseFromString(answer.trees[i][chosen[i]].svg, "image/svg+xml").documentElement;

function draw(card, i) {
  const best = answer.document.sentences[i];
  const trees = [best, ...best.alternatives];
  const { words, score } = trees[chosen[i]];
  const svg = picture(i);
  card.querySelector(".picture").replaceChildren(svg);
  card.querySelector("output").textContent = `Tree ${chosen[i] + 1} of ${trees.length}, score ${score.toFixed(2)}`;
  card.querySelectorAll("button").forEach((button, isNext) => {
    button.ariaDisabled = chosen[i] === (isNext ? trees.length - 1 : 0);
  });
  const nodes = [...svg.querySelectorAll(".word")];
  words.forEach((word, k) => {
    const parts = svg.querySelectorAll(`[data-id="${word.id}"]`);
    const mark = (name, on) => parts.forEach((part) => part.classList.toggle(name, on));
    mark("changed", word.head !== best.words[k]?.head || word.deprel !== best.words[k]?.deprel);
    const node = nodes[k];
    node.tabIndex = k ? -1 : 0; // Tab stops once in a sentence, and the arrow keys go along it.
    node.role = "img";
    node.ariaLabel = describe(word, words);
    node.onmouseenter = node.onfocus = () => (mark("lit", true), explain(node));
    node.onmouseleave = node.onblur = () => (mark("lit", false), ($("tip").hidden = true));
    node.onkeydown = (event) => {
      const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      if (!step) return;
      event.preventDefault();
      const isMirrored = nodes[0].getBBox().x > nodes.at(-1).getBBox().x;
      nodes[k + (isMirrored ? -step : step)]?.focus();
    };
  });
}

function describe(word, words) {
  return [
    word.form,
    word.head ? `${word.deprel} of ${words[word.head - 1].form}` : word.deprel,
    word.lemma && `Lemma: ${word.lemma}`,
    word.upos && `Part of speech: ${word.upos}`,
    ...Object.entries(word.feats ?? {}).map(([name, value]) => `${name}: ${value}`),
    word.confidence !== null && `Confidence: ${Math.floor(100 * word.confidence)}%`,
  ].filter(Boolean).join("\n");
}

function explain(node) {
  const [tip, box] = [$("tip"), node.getBoundingClientRect()];
  Object.assign(tip, { textContent: node.ariaLabel, hidden: false });
  tip.style.left = "0";
  const left = Math.min(box.left, document.documentElement.clientWidth - tip.offsetWidth - 8);
  tip.style.left = `${scrollX + Math.max(8, left)}px`;
  tip.style.top = `${scrollY + box.bottom + 6}px`;
}

function show(name) {
  view = name;
  for (const button of $("views").children) button.ariaPressed = button.dataset.view === view;
  $("trees").hidden = view !== "svg";
  $("more").hidden = view !== "svg" || $("trees").children.length === chosen.length;
  $("source").hidden = view === "svg";
  $("source").textContent = view === "svg" ? "" : exported();
}

/** The trees that are chosen, in the format that is shown. */
function exported() {
  if (view === "json") return JSON.stringify(answer.document, null, 2);
  if (view !== "svg") return answer.trees.map((trees, i) => trees[chosen[i]][view] + (view === "bracket" ? "\n" : "")).join("");
  const stack = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  let [width, height] = [0, 0];
  for (const svg of chosen.map((_, i) => picture(i))) {
    svg.setAttribute("y", height);
    width = Math.max(width, Number(svg.getAttribute("width")));
    height += Number(svg.getAttribute("height"));
    stack.append(svg);
  }
  stack.setAttribute("width", width);
  stack.setAttribute("height", height);
  return new XMLSerializer().serializeToString(stack);
}

$("ask").onsubmit = (event) => (event.preventDefault(), parse());
$("text").onkeydown = (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) ? $("ask").requestSubmit() : undefined;
$("model").onchange = offerOptions;
$("more").onclick = addCards;
for (const button of $("views").children) button.onclick = () => show(button.dataset.view);
document.onkeydown = (event) => void (event.key === "Escape" && ($("tip").hidden = true));

$("login").onsubmit = (event) => {
  event.preventDefault();
  loadModels().then(() => $("text").focus(), (error) => complain(error.message));
};

$("copy").onclick = async () => {
  if (navigator.clipboard) {
    await navigator.clipboard.writeText(exported());
  } else { // Over plain HTTP, browsers have no clipboard object.
    document.addEventListener("copy", (event) => {
      event.clipboardData.setData("text/plain", exported());
      event.preventDefault();
    }, { once: true });
    document.execCommand("copy");
  }
  $("copy").textContent = "Copied";
  setTimeout(() => ($("copy").textContent = "Copy"), 1500);
};

$("download").onclick = () => {
  const href = URL.createObjectURL(new Blob([exported()]));
  Object.assign(document.createElement("a"), { href, download: FILES[view] }).click();
  URL.revokeObjectURL(href);
};

loadModels().catch((error) => complain(error.message));
