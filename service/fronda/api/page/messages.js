// Error messages. The server's own speak of the API's fields, so the page names the cure among its controls.

/** An error whose message is written for the user. An empty one shows nothing. */
class PageError extends Error {}

function showError(message) {
  $("error").textContent = message;
  $("error").hidden = !message;
  if (message) $("error").scrollIntoView({ block: "nearest" });
}

function report(error) {
  showError(error instanceof PageError ? error.message : "Something went wrong on this page. Reload it and try again.");
  if (!(error instanceof PageError)) reportError(error);
}

function keyMessage(key) {
  if (!key) return "";
  const hint = /["'‘’“”„«»]/.test(key) ? " It has quotation marks; enter it without them." : "";
  return `That API key is wrong.${hint}`;
}

function refusalMessage({ status, headers }, detail, request = {}) {
  if (status === 408) return "The text did not reach the server in time. Try again.";
  if (status === 413) return tooLargeMessage(request);
  if (status === 422) return invalidMessage(detail, request);
  if (status === 429) {
    const seconds = Number(headers.get("Retry-After"));
    return `The server is busy. Try again in ${seconds ? plural(seconds, "second") : "a moment"}.`;
  }
  if (status === 500) {
    const id = headers.get("X-Request-ID");
    const help = id ? ` Whoever runs the server can find the cause in its log, under ${id}.` : "";
    return `The server failed on this text. Try again, or choose another model.${help}`;
  }
  return `The server is not available (status ${status}). Try again in a moment.`;
}

function tooLargeMessage(request) {
  const cures = ["Parse a shorter part of it"];
  if (request.n_best > 1) cures.push("ask for fewer trees");
  if (request.beam_size > 1) cures.push("lower the beam size");
  return `This text is too long to parse at once. ${cures.join(", or ")}.`;
}

function invalidMessage(detail, request) {
  const [, foreign] = detail.match(/seems to be in the language '([^']+)'/) ?? [];
  if (foreign) return foreignMessage(foreign, request);
  const [, model, lang] = detail.match(/^(.+) has no segmenter for '([^']+)'/) ?? [];
  if (model) return `${model} cannot split ${languageName(lang)} text into words. Choose another model or language.`;
  if (/^unknown (model|language)|needs a bracket model/.test(detail)) return "The server's models have changed. Reload the page.";
  if (/sentence is too long/.test(detail)) return "A sentence is too long for this model. Shorten it, or choose another model.";
  if (/NUL characters/.test(detail)) return "This does not look like plain text. Copy it again from a text editor.";
  return `The server cannot parse this text${detail && `: ${detail}`}.`;
}

function foreignMessage(code, request) {
  const found = `The text seems to be in ${languageName(code)}`;
  const other = state.models.find((model) => model.languages.includes(code));
  if (other) return `${found}. Choose ${other.name} under Model to parse it.`;
  return `${found}, which ${request.model ?? "this server"} cannot parse. To parse it as another language, choose one under Language.`;
}
