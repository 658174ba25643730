// Unpacks what packing.py packed, and draws a stretch of it as SVG.
// Users' text only ever becomes a text node, so it cannot become markup.

const STEPS = 10; // Of a profile's levels to a halving, as in packing.py.
const LETTER = 6.6; // About the width of one, in pixels.
const ROW = 36, PROFILE = 34, ARC = 18, MATCH_ROWS = 16;

async function unpack(text) {
  const letters = atob(text), bytes = new Uint8Array(letters.length);
  for (let i = 0; i < letters.length; i++) bytes[i] = letters.charCodeAt(i);
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"));
  return JSON.parse(await new Response(stream).text());
}

function sums(steps) {
  let sum = 0;
  return steps.map((step) => (sum += step));
}

function chainsOf([sizes, steps, distances], corners) {
  const ends = sums(steps).map((corner, i) => corners[corner] + distances[i]);
  let next = 0;
  return sizes.map((length) => {
    const pieces = Array.from({ length }, () => ({ start: ends[next++], end: ends[next++] }));
    return { start: pieces[0].start, end: pieces.at(-1).end, pieces };
  });
}

function drawingOf(values) {
  const corners = sums(values.corners), [gene, name, type, strand, row] = values.shapes;
  const bins = values.bins.flatMap((length, i) => {
    const edge = (n) => corners[i] + (n * (corners[i + 1] - corners[i])) / length;
    return Array.from({ length }, (_, n) => ({ start: edge(n), end: edge(n + 1) }));
  });
  const shapes = chainsOf(values.pieces, corners).map((chain, i) => ({
    ...chain, gene: gene[i], name: name[i], type: type[i], strand: strand[i], row: row[i],
    chances: values.chances[i],
  }));
  const lanes = values.lanes.map((lane) => laneOf(lane, corners, bins));
  return { title: values.title, seqid: values.seqid, start: corners[0], end: corners.at(-1), shapes, lanes };
}

function laneOf({ name, unit, top, levels, junctions, counts, predicted, matches, names }, corners, bins) {
  return {
    name,
    unit,
    bins: bins.map((bin, i) => ({ ...bin, value: levels[i] && top * 2 ** ((1 - levels[i]) / STEPS) })),
    junctions: chainsOf(junctions, corners).map((each, i) => ({ ...each, count: counts[i], predicted: predicted[i] })),
    matches: chainsOf(matches, corners).map((each, i) => ({ ...each, name: names[i] })),
  };
}

// Those in view, once each: what crosses from one drawing into the next is in both.
function inView(items, view) {
  const near = items.filter((each) => each.start < view.end && each.end > view.start);
  const key = (each) => JSON.stringify([each.name, each.start, each.end]);
  return [...new Map(near.map((each) => [key(each), each])).values()];
}

function html(tag, text = "", className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function add(parent, tag, attributes = {}, text = "") {
  const child = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) child.setAttribute(name, value);
  child.textContent = text;
  return parent.appendChild(child);
}

const numbers = new Intl.NumberFormat("en");
const roughly = new Intl.NumberFormat("en", { maximumSignificantDigits: 2 });
const range = ({ start, end }) => `${numbers.format(start + 1)}-${numbers.format(end)}`;
// Between these marks, right-to-left text does not reorder what is beside it.
const isolated = (text) => `\u2066${text}\u2069`;
const placeOf = (view) => `${isolated(view.seqid)}:${range(view)}`;

// One picture, which grows downwards as its parts are added.
class Picture {
  constructor(figure, view) {
    this.view = view;
    this.width = figure.clientWidth || 900;
    this.svg = add(figure, "svg", { role: "img", "aria-label": view.title });
    this.y = 22;
  }

  x(place) {
    return ((place - this.view.start) * this.width) / (this.view.end - this.view.start);
  }

  // The left and right of the part that is in view.
  seen(span) {
    return [Math.max(this.x(span.start), 0), Math.min(this.x(span.end), this.width)];
  }

  box(parent, span, y, height, attributes) {
    const x = this.x(span.start), width = Math.max(this.x(span.end) - x, 0.5);
    return add(parent, "rect", { x, y: y - height / 2, width, height, ...attributes });
  }

  line(parent, span, y) {
    add(parent, "path", { class: "intron", d: `M${this.x(span.start)} ${y}H${this.x(span.end)}` });
  }

  // Text under or on a span, cut to the room that it has there.
  label(parent, span, y, text) {
    const [left, right] = this.seen(span), room = Math.floor((right - left) / LETTER);
    const letters = [...text];
    if (room < Math.min(letters.length, 6)) return;
    if (letters.length > room) text = letters.slice(0, room - 1).join("") + "…";
    add(parent, "text", { x: (left + right) / 2, y, "text-anchor": "middle" }, text);
  }

  scale() {
    const { start, end } = this.view, least = Math.max(((end - start) * 110) / this.width, 1);
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * [1, 2, 5, 10].find((each) => each * power >= least);
    for (let tick = Math.ceil((start + 1) / step) * step; tick <= end; tick += step) {
      const x = this.x(tick - 0.5), text = numbers.format(tick), half = (text.length * LETTER) / 2;
      add(this.svg, "path", { class: "grid", d: `M${x} 17V100000` });
      if (x > half && x < this.width - half) {
        add(this.svg, "text", { x, y: 12, "text-anchor": "middle" }, text);
      }
    }
  }

  genes(shapes, onChoice) {
    const rows = [...new Set(shapes.map((shape) => shape.row))].sort((a, b) => a - b);
    for (const shape of shapes) {
      const y = this.y + 12 + ROW * rows.indexOf(shape.row);
      const chosen = shape.gene === this.view.chosen ? " chosen" : "";
      const group = add(this.svg, "g", { class: "gene" + chosen });
      add(group, "title", {}, `${shape.name}\n${range(shape)} (${shape.strand})`);
      this.box(group, shape, y + 6, ROW - 4, { fill: "transparent" });
      this.line(group, shape, y);
      this.exons(group, shape, y);
      const [before, after] = { "-": ["◀ ", ""], "+": ["", " ▶"] }[shape.strand] ?? ["", ""];
      const [left, right] = this.seen(shape), fits = (text) => text.length * LETTER <= right - left;
      const labels = [shape.name, shape.gene, ""].map((name) => before + isolated(name) + after);
      this.label(group, shape, y + 21, labels.find(fits) ?? (before + after).trim());
      if (onChoice) group.addEventListener("click", () => onChoice(shape.gene));
    }
    this.y += ROW * Math.max(rows.length, 1) + 4;
  }

  exons(group, shape, y) {
    const isCoding = shape.chances.some((chance) => chance >= 0);
    shape.pieces.forEach((piece, i) => {
      const chance = shape.chances[i] / 100, isTall = chance >= 0;
      let kind = isTall ? "exon" : isCoding ? "utr" : "rna";
      if (shape.type === "pseudogene") kind = "pseudogene";
      const look = { class: kind, "fill-opacity": isTall ? chance : 1 };
      const note = kind === "exon" && chance < 1 ? `, p = ${chance.toFixed(2)}` : "";
      const box = this.box(group, piece, y, isTall ? 18 : 10, look);
      add(box, "title", {}, `${shape.name}\n${range(piece)}${note}`);
    });
  }

  lane({ name, unit, bins, junctions, matches }) {
    const group = add(this.svg, "g", { class: "lane" });
    const highest = bins.reduce((most, bin) => Math.max(most, bin.value), 0);
    const top = unit.startsWith("%") ? 100 : highest;
    const heading = add(group, "text", { y: (this.y += 14) });
    add(heading, "tspan", { class: "name" }, isolated(name));
    const note = highest ? `${unit}, 0 to ${roughly.format(top)}` : junctions.length ? "" : "none here";
    add(heading, "tspan", { dx: 8 }, note);
    this.y += 4;
    if (highest) {
      const base = (this.y += PROFILE);
      const steps = bins.map((bin) => `V${base - (PROFILE * bin.value) / top}H${this.x(bin.end)}`);
      const d = `M${this.x(bins[0].start)} ${base}${steps.join("")}V${base}Z`;
      add(group, "path", { class: "profile", d });
    }
    this.line(group, this.view, this.y);
    if (junctions.length) this.junctions(group, junctions);
    if (matches.length) this.matches(group, matches, unit === "depth" ? "match" : "repeat");
    this.y += 6;
  }

  junctions(group, junctions) {
    junctions.sort((a, b) => a.count - b.count);
    const most = Math.max(junctions.at(-1).count, 1);
    for (const each of junctions) {
      const left = this.x(each.start), right = this.x(each.end), share = each.count / most;
      const arc = add(group, "path", {
        class: each.predicted ? "junction predicted" : "junction",
        d: `M${left} ${this.y}Q${(left + right) / 2} ${this.y + 2 * ARC} ${right} ${this.y}`,
        "stroke-width": 1 + 1.5 * share,
        "stroke-opacity": 0.3 + 0.7 * Math.sqrt(share),
      });
      add(arc, "title", {}, `${range(each)}, in ${numbers.format(each.count)}`);
    }
    this.y += ARC + 2;
  }

  matches(group, matches, kind) {
    const ends = [];
    for (const match of matches.sort((a, b) => a.start - b.start)) {
      let row = ends.findIndex((end) => end <= match.start);
      if (row < 0) row = ends.length;
      if (row === MATCH_ROWS) continue;
      ends[row] = match.end;
      const isNamed = kind === "repeat", y = this.y + 10 + (isNamed ? 16 : 9) * row;
      const one = add(group, "g");
      add(one, "title", {}, `${match.name}\n${range(match)}`);
      this.line(one, match, y);
      for (const piece of match.pieces) this.box(one, piece, y, isNamed ? 14 : 6, { class: kind });
      if (isNamed) this.label(one, match, y + 4, match.name);
    }
    this.y += 4 + (kind === "repeat" ? 16 : 9) * ends.length;
  }
}

// Fill a figure with a view, {title, seqid, start, end, chosen}, of drawings that lie side by side.
function drawLocus(figure, view, drawings, onChoice) {
  const caption = html("figcaption");
  caption.append(isolated(view.title), " ", html("small", placeOf(view)));
  figure.replaceChildren(caption);
  const picture = new Picture(figure, view);
  picture.scale();
  picture.genes(inView(drawings.flatMap((each) => each.shapes), view), onChoice);
  drawings[0]?.lanes.forEach(({ name, unit }, i) => {
    const all = (part) => inView(drawings.flatMap((each) => each.lanes[i][part]), view);
    // A stray junction that only passes over the view would be a line across it.
    const isShown = (each) => each.predicted || each.start > view.start || each.end < view.end;
    const junctions = all("junctions").filter(isShown);
    picture.lane({ name, unit, bins: all("bins"), junctions, matches: all("matches") });
  });
  picture.svg.setAttribute("viewBox", `0 0 ${picture.width} ${picture.y}`);
}

// Text keeps its size on any screen, so a figure is drawn anew when its width changes.
function onNewWidth(figure, draw) {
  let width = figure.clientWidth;
  new ResizeObserver(() => {
    if (width !== figure.clientWidth) requestAnimationFrame(draw);
    width = figure.clientWidth;
  }).observe(figure);
}

