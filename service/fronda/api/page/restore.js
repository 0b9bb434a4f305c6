// Keeps the form and the result in the tab's storage, for Back and Reload. The API key is never stored.

const STORAGE_KEY = `fronda ${location.pathname}`;
const SAVED_FIELDS = ["text", "model", "lang", "breaks", "best", "beam", "tokenize", "wrap"];

const valueProperty = (id) => ($(id).type === "checkbox" ? "checked" : "value");

function savePage() {
  const { answer, chosen, view } = state;
  const form = { fields: SAVED_FIELDS.map((id) => [id, $(id)[valueProperty(id)]]), view };
  // A large result is over the storage quota, and is parsed again instead.
  for (const saved of [{ ...form, answer, chosen }, { ...form, mustParse: Boolean(answer) }]) {
    try {
      return sessionStorage.setItem(STORAGE_KEY, JSON.stringify(saved));
    } catch {
      continue;
    }
  }
}

function takeSaved() {
  try {
    const saved = JSON.parse(sessionStorage.getItem(STORAGE_KEY));
    sessionStorage.removeItem(STORAGE_KEY);
    return performance.getEntriesByType("navigation")[0].type === "navigate" ? null : saved;
  } catch { // The browser may forbid storage.
    return null;
  }
}

function restorePage() {
  const saved = takeSaved();
  if (!saved) return;
  for (const [id, value] of saved.fields) {
    // The lists of models and languages are not loaded yet, so an option holds the value until they are.
    if ($(id).options?.length === 0 && value) $(id).append(new Option(id === "lang" ? languageName(value) : value, value));
    $(id)[valueProperty(id)] = value;
  }
  state.view = saved.view;
  if (saved.answer) showAnswer(saved.answer, { chosen: saved.chosen });
  if (saved.mustParse) parse();
}
