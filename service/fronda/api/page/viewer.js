// Parsing, showing the answer, and the controls' events.

let running = null; // the AbortController of the latest parse

async function parse() {
  running?.abort();
  const { signal } = (running = new AbortController());
  showError("");
  hideTooltip();
  setBusy(true);
  $("status").textContent = "Parsing…";
  try {
    if (!state.models.length) await loadModels(signal); // The key may have been typed only now.
    const began = performance.now();
    const answer = await call("view", readRequest(), signal);
    showAnswer(answer, { milliseconds: Math.round(performance.now() - began) });
    (state.view === "svg" ? $("trees").firstElementChild : $("source"))?.scrollIntoView({ block: "nearest" });
  } catch (error) {
    if (signal.aborted) return;
    state.answer = null;
    $("status").textContent = "";
    $("answer").hidden = true;
    report(error);
  }
  setBusy(false);
}

/** While a parse runs, the result on the page is not that of the text above it. */
function setBusy(isBusy) {
  $("answer").ariaBusy = $("copy").disabled = $("download").disabled = isBusy;
}

function showAnswer(answer, { chosen, milliseconds }) {
  const { model, sentences } = answer.document;
  const languages = languagesOf(answer.document).map(languageName).join(", ");
  const facts = [plural(sentences.length, "sentence"), languages, model, milliseconds && `${milliseconds} ms`];
  $("status").textContent = sentences.length ? facts.filter(Boolean).join(" · ") : "There are no words in this text.";
  $("answer").hidden = !sentences.length;
  $("trees").replaceChildren();
  Object.assign(state, { answer, chosen: chosen ?? sentences.map(() => 0) });
  showView(state.view);
}

function showView(view) {
  state.view = view;
  hideTooltip();
  for (const button of $("views").children) button.ariaPressed = button.dataset.view === view;
  for (const id of ["trees", "legend", "wrapping"]) $(id).hidden = view !== "svg";
  $("source").hidden = view === "svg";
  $("source").textContent = view === "svg" ? "" : exportText();
  // Cards are fitted to their width, which they have only while they are shown.
  if (view === "svg") ($("trees").children.length ? redrawCards : addCards)();
  $("more").hidden = view !== "svg" || !hasMoreCards();
}

$("ask").onsubmit = (event) => (event.preventDefault(), parse());
$("text").onkeydown = (event) => void (event.key === "Enter" && (event.ctrlKey || event.metaKey) && parse());
$("model").onchange = $("tokenize").onchange = offerOptions;
$("wrap").onchange = redrawCards;
$("more").onclick = addCards;
$("copy").onclick = copy;
$("download").onclick = download;
for (const button of $("views").children) button.onclick = () => showView(button.dataset.view);

$("login").onsubmit = (event) => {
  event.preventDefault();
  loadModels().then(() => (showError(""), $("text").focus()), report);
};

let windowWidth = innerWidth; // A phone also resizes the window as its address bar comes and goes.
addEventListener("resize", () => {
  if (innerWidth !== windowWidth && state.answer && state.view === "svg") redrawCards();
  windowWidth = innerWidth;
});
addEventListener("pagehide", savePage);

restorePage();
loadModels().catch(report);
