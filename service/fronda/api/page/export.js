// The chosen trees as text or as a picture, for the page, the clipboard or a file.

const FILE_NAMES = { svg: "trees.svg", conllu: "trees.conllu", bracket: "trees.txt", json: "trees.json" };
const CANVAS_SIDE = 16384; // These two are the largest canvas that all current browsers allow.
const CANVAS_AREA = 4096 * 4096;

function exportText() {
  const { view, answer, chosen } = state;
  if (view === "svg") return new XMLSerializer().serializeToString(stackPictures());
  if (view === "json") return JSON.stringify({ ...answer.document, sentences: chosen.map((_, i) => chosenFirst(i)) }, null, 2);
  return answer.trees.map((trees, i) => trees[chosen[i]][view] + (view === "bracket" ? "\n" : "")).join("");
}

/** A sentence of the JSON answer, with its chosen tree in front and the others as its alternatives. */
function chosenFirst(i) {
  const alternatives = treesOf(i);
  const [tree] = alternatives.splice(state.chosen[i], 1);
  const { tokens, bracket } = state.answer.trees[i][state.chosen[i]];
  return { ...state.answer.document.sentences[i], ...tree, tokens, bracket, alternatives };
}

function stackPictures() {
  const stack = svgElement("svg");
  stack.append(svgElement("rect", { width: "100%", height: "100%", fill: "#fff" }));
  let [width, height] = [0, 0];
  for (const i of state.chosen.keys()) {
    const svg = setAttributes(pictureOf(i), { y: height });
    width = Math.max(width, Number(svg.getAttribute("width")));
    height += Number(svg.getAttribute("height"));
    stack.append(svg);
  }
  return setAttributes(stack, { width, height, viewBox: `0 0 ${width} ${height}` });
}

async function toPng(svg, width, height) {
  const image = new Image();
  image.src = `data:image/svg+xml,${encodeURIComponent(new XMLSerializer().serializeToString(svg))}`;
  await image.decode();
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  return new Promise((resolve) => canvas.toBlob(resolve));
}

/** As a PNG, which is the kind of picture that other programs take from the clipboard. */
function copyPicture() {
  if (!navigator.clipboard?.write) throw new PageError("The browser copies pictures only from an HTTPS page. Use Download instead.");
  const svg = stackPictures();
  const [width, height] = ["width", "height"].map((name) => Number(svg.getAttribute(name)));
  const scale = Math.min(2, CANVAS_SIDE / Math.max(width, height), Math.sqrt(CANVAS_AREA / (width * height)));
  if (scale < MIN_SCALE) throw new PageError("This picture is too large to copy. Use Download instead.");
  // Safari wants the write to begin during the click, so the item holds a promise.
  return navigator.clipboard.write([new ClipboardItem({ "image/png": toPng(svg, scale * width, scale * height) })]);
}

function copyText() {
  if (navigator.clipboard) return navigator.clipboard.writeText(exportText());
  // Over plain HTTP, browsers have no clipboard object.
  document.oncopy = (event) => {
    event.clipboardData.setData("text/plain", exportText());
    event.preventDefault();
  };
  const isCopied = document.execCommand("copy");
  document.oncopy = null;
  if (!isCopied) throw new Error("copy refused");
}

async function copy() {
  showError("");
  try {
    await (state.view === "svg" ? copyPicture() : copyText());
  } catch (error) {
    return showError(error instanceof PageError ? error.message : "The browser did not allow copying. Use Download instead.");
  }
  $("copy").textContent = "Copied";
  setTimeout(() => ($("copy").textContent = "Copy"), 1500);
}

function download() {
  const href = URL.createObjectURL(new Blob([exportText()]));
  Object.assign(document.createElement("a"), { href, download: FILE_NAMES[state.view] }).click();
  URL.revokeObjectURL(href);
}
