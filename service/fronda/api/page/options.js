// The form: the options that the loaded models offer, and the request that it describes.

async function loadModels(signal) {
  state.models = (await call("models", undefined, signal)).models;
  fillSelect($("model"), [new Option("automatic", ""), ...state.models.map((model) => new Option(model.name))]);
  offerOptions();
}

/** Replace the options of a list, keeping its value if that is still among them. */
function fillSelect(select, options) {
  const { value } = select;
  select.replaceChildren(...options);
  select.value = value;
  if (select.selectedIndex < 0) select.value = "";
}

const wantsTokenizing = () => $("tokenize").checked && !$("tokenize").disabled;

function offerOptions() {
  if (!state.models.length) return;
  const isBracket = (model) => model.method === "bracket";
  const named = state.models.filter((model) => ["", model.name].includes($("model").value));
  $("tokenize").disabled = !named.some(isBracket);
  const able = wantsTokenizing() ? named.filter(isBracket) : named;
  $("beam").disabled = !isBracket(able[0]);
  $("beam").title = $("beam").disabled ? "A pointer model searches exactly, and needs no beam" : "";
  // A model that names no language is tried on any.
  const languages = [...new Set(able.flatMap((model) => (model.languages.length ? model.languages : MAIN_LANGUAGES)))];
  fillSelect($("lang"), [new Option("detect", ""), ...languageOptions(languages)]);
  $("examples").replaceChildren(...EXAMPLES.filter(([lang]) => languages.includes(lang)).map(exampleButton));
}

function exampleButton([lang, text]) {
  const button = Object.assign(document.createElement("button"), { type: "button", textContent: text, lang });
  button.onclick = () => {
    [$("text").value, $("lang").value] = [text, ""];
    parse();
  };
  return button;
}

/** A number field's value, or null if it is empty or disabled. */
function numberIn(input, name) {
  if (input.disabled) return null;
  if (input.validity.valid) return Number(input.value) || null;
  input.focus();
  throw new PageError(`${name} must be a whole number from ${input.min} to ${input.max}.`);
}

function readRequest() {
  return {
    text: $("text").value.toWellFormed(),
    model: $("model").value || null,
    lang: $("lang").value || null,
    line_breaks: $("breaks").value,
    tokenizer: wantsTokenizing() ? "model" : "segmenter",
    n_best: numberIn($("best"), "Trees"),
    beam_size: numberIn($("beam"), "Beam size"),
  };
}
