// The names of languages, and their order in the list.

const MAIN_LANGUAGES = ["it", "en", "fr", "es"];
const LANGUAGE_NAMES = new Intl.DisplayNames(["en"], { type: "language" });

function languageName(code) {
  try {
    return LANGUAGE_NAMES.of(code);
  } catch { // A model of the user's own may have a code that is no BCP 47 tag.
    return code;
  }
}

/** The main languages, then the others by name. Each option begins with its name, which type-ahead matches. */
function languageOptions(codes) {
  const option = (code) => new Option(languageName(code), code);
  const main = MAIN_LANGUAGES.filter((code) => codes.includes(code)).map(option);
  const others = codes.filter((code) => !MAIN_LANGUAGES.includes(code)).map(option);
  others.sort((a, b) => a.text.localeCompare(b.text, "en"));
  if (!main.length || !others.length) return [...main, ...others];
  return Object.entries({ "Main": main, "A to Z": others }).map(([label, options]) => {
    const group = Object.assign(document.createElement("optgroup"), { label });
    group.append(...options);
    return group;
  });
}

/** The languages that a document's sentences are in, in order of appearance. */
const languagesOf = ({ sentences }) => [...new Set(sentences.map(({ lang, foreign }) => foreign ?? lang))].filter(Boolean);
