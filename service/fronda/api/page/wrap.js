// Fits an arc diagram to a width: it is scaled down a little, and beyond that wrapped into rows like text.
//
// Positions are along the direction of reading, so they are negated for a right-to-left sentence.

const MIN_SCALE = 0.8; // Below this, labels are hard to read.
const LEVEL_HEIGHT = 20;
const ROW_MARGIN = 12; // at each end of a row, for the dotted ends of arcs

function fitDiagram(svg, words, available) {
  const width = Number(svg.getAttribute("width"));
  svg.classList.add("fitted");
  if (width * MIN_SCALE <= available) return;
  const diagram = readDiagram(svg, words);
  // A narrow screen takes the smaller scale, so that a row holds more than a few words.
  const scale = available < 600 ? MIN_SCALE : 0.9;
  const rows = balancedRows(diagram, available / scale);
  const widest = Math.max(...rows.map((row) => row.right - row.left));
  let height = 0;
  svg.replaceChildren(...rows.map((row) => {
    const { group, above, below } = drawRow(diagram, row);
    const x = diagram.direction > 0 ? -row.left : widest + row.left;
    group.setAttribute("transform", `translate(${x} ${height + above})`);
    height += above + below;
    return group;
  }));
  setAttributes(svg, { viewBox: `0 0 ${widest} ${height}`, width: widest * scale, height: height * scale });
}

/** The elements and the geometry of the server's picture, with one item for each word and the arc to it. */
function readDiagram(svg, words) {
  const [nodes, arcs, labels, multiwords] = [".word", ".arc", ".label", ".multiword"].map((kind) => [...svg.querySelectorAll(kind)]);
  const centres = nodes.map((node) => Number(node.firstElementChild.getAttribute("x")));
  const direction = centres[0] > centres.at(-1) ? -1 : 1;
  const items = words.map((word, k) => ({
    index: k,
    head: word.head ? word.head - 1 : k,
    node: nodes[k],
    arc: arcs[k],
    label: labels[k],
    left: direction * centres[k] - nodes[k].dataset.width / 2,
    right: direction * centres[k] + nodes[k].dataset.width / 2,
    start: direction * arcs[k].dataset.start,
    end: direction * arcs[k].dataset.end,
    level: Number(arcs[k].dataset.level),
    labelWidth: Number(labels[k].firstElementChild.getAttribute("width")),
  }));
  const endsToken = (k) => !multiwords.some(({ dataset }) => dataset.first <= k + 1 && k + 1 < dataset.last);
  return { direction, items, multiwords, tokenEnds: [...items.keys()].filter(endsToken) };
}

/** The row of the words from `first` to `last`, with room for the labels of arcs that come from other rows. */
function measureRow({ items }, first, last) {
  let [left, right] = [items[first].left, items[last].right];
  for (const { head, end, labelWidth } of items.slice(first, last + 1)) {
    left = Math.min(left, end - (head < first ? labelWidth + 6 : labelWidth / 2));
    right = Math.max(right, end + (head > last ? labelWidth + 6 : 0));
  }
  return { first, last, left: left - ROW_MARGIN, right: right + ROW_MARGIN };
}

/** Greedy line breaking, between tokens. */
function breakRows(diagram, width) {
  const rows = [];
  for (const last of diagram.tokenEnds) {
    const longer = rows.length && measureRow(diagram, rows.at(-1).first, last);
    if (longer && longer.right - longer.left <= width) rows[rows.length - 1] = longer;
    else rows.push(measureRow(diagram, (rows.at(-1)?.last ?? -1) + 1, last));
  }
  return rows;
}

/** The narrowest rows that are no more in number than the widest, so that the last is not a lone full stop. */
function balancedRows(diagram, width) {
  let rows = breakRows(diagram, width);
  for (let share = 0.95; share > 0.5; share -= 0.05) {
    const narrower = breakRows(diagram, share * width);
    if (narrower.length > rows.length) break;
    rows = narrower;
  }
  return rows;
}

function drawRow(diagram, row) {
  const { first, last } = row;
  const present = diagram.items.filter(({ index, head }) => Math.max(index, head) >= first && Math.min(index, head) <= last);
  // Levels that no arc of this row is on take no room.
  const levels = [...new Set(present.map((item) => item.level))].sort((a, b) => a - b);
  const parts = present.map((item) => drawArcPart(item, row, -LEVEL_HEIGHT * (levels.indexOf(item.level) + 1), diagram.direction));
  const multiwords = diagram.multiwords.filter(({ dataset }) => first < dataset.first && dataset.first <= last + 1);
  const group = svgElement("g", { class: "line" });
  group.append(
    ...parts.map((part) => part.arc),
    ...parts.flatMap((part) => part.label ?? []),
    ...diagram.items.slice(first, last + 1).map((item) => item.node),
    ...multiwords,
  );
  return { group, above: LEVEL_HEIGHT * (levels.length + 1), below: multiwords.length ? 68 : 48 };
}

/** The part of an arc that lies in a row, at the height `y`, and its label if that fits. */
function drawArcPart(item, row, y, direction) {
  const has = (k) => row.first <= k && k <= row.last;
  const edge = (k) => (k < row.first ? row.left + ROW_MARGIN : row.right - ROW_MARGIN);
  const from = direction * (has(item.head) ? item.start : edge(item.head));
  const to = direction * (has(item.index) ? item.end : edge(item.index));
  const way = direction * Math.sign(item.index - item.head);
  const turn = 6 * way;
  const rise = way && has(item.head) ? `M${from} 0V${y + 6}q0 -6 ${turn} -6` : `M${from} ${y}`;
  const fall = has(item.index) ? `H${to - turn}q${turn} 0 ${turn} 6V-5` : `H${to}`;
  const dots = [!has(item.head) && `M${from} ${y}h${-way * ROW_MARGIN}`, !has(item.index) && `M${to} ${y}h${way * ROW_MARGIN}`];

  const arc = item.arc.cloneNode(true);
  const [line, arrowhead] = arc.children;
  line.setAttribute("d", rise + fall);
  if (!has(item.index)) arrowhead.remove();
  for (const d of dots.filter(Boolean)) arc.append(setAttributes(line.cloneNode(), { d, class: "continues" }));
  if (!has(item.index) && Math.abs(to - from) < item.labelWidth + 12) return { arc };

  const label = item.label.cloneNode(true);
  const [box, text] = label.children;
  setAttributes(box, { x: (from + to - item.labelWidth) / 2, y: y - 7 });
  setAttributes(text, { x: (from + to) / 2, y: y + 4 });
  return { arc, label };
}
