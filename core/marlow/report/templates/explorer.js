// The table of genes and the view below it. This follows drawer.js in one script.

const PAGE = 10; // Rows. Only these are ever in the document.
const WIDEST = 1e6, NARROWEST = 50; // Bases in view.
const byId = (id) => document.getElementById(id);
const naturally = new Intl.Collator("en", { numeric: true }).compare;

// A column sorts by its `key` if it has one, and else by its text.
const COLUMNS = [
  { title: "ID", text: (gene) => gene.id },
  { title: "Symbol", text: (gene) => gene.symbol },
  { title: "Product", text: (gene) => gene.product },
  { title: "Place", text: (gene) => `${placeOf(gene)} ${gene.strand}`, key: (gene) => gene.number },
  { title: "Exons", text: (gene) => gene.exons, key: (gene) => gene.exons, isNumber: true },
  {
    title: "Probability",
    text: (gene) => gene.probability?.toFixed(2) ?? "",
    key: (gene) => gene.probability ?? "",
    isNumber: true,
  },
  { title: "Type and flags", text: (gene) => gene.kinds.filter((each) => each !== "protein_coding").join(", ") },
];

function genesOf(columns) {
  const { id, symbol, product, tag, seqid, start, end, strand, type, exons, probability, flags, more } = columns;
  return id.map((_, i) => ({
    number: i, id: id[i], symbol: symbol[i], product: product[i], tag: tag[i], seqid: seqid[i],
    start: start[i], end: end[i], strand: strand[i], exons: exons[i], probability: probability[i],
    kinds: [type[i], ...flags[i]], more: more[i], words: null,
  }));
}

function wordsOf(gene) {
  gene.words ??= [gene.id, gene.symbol, gene.product, gene.tag, gene.seqid, gene.more, ...gene.kinds].join(" ").toLowerCase();
  return gene.words;
}

// The drawing under the table, which unpacks only the sheets that it shows.
class Viewer {
  constructor(bundles, onChoice) {
    this.sheets = bundles.flatMap((sheets, bundle) =>
      sheets.map(([seqid, start, end], number) => ({ seqid, start, end, bundle, number })));
    this.lengths = new Map(this.sheets.map((sheet) => [sheet.seqid, sheet.end]));
    this.texts = byId("sheets").textContent.split("\n");
    this.onChoice = onChoice;
    const moves = { left: [-0.5, 1], right: [0.5, 1], closer: [0, 0.5], wider: [0, 2] };
    for (const [id, move] of Object.entries(moves)) byId(id).onclick = () => this.move(...move);
    onNewWidth(byId("view"), () => this.show(this.view));
  }

  showGene(gene) {
    const flank = Math.max(300, Math.floor((gene.end - gene.start) / 4));
    const title = [gene.id, gene.symbol, gene.product].filter(Boolean).map(isolated).join(" · ");
    const [start, end] = [gene.start - flank, gene.end + flank];
    return this.show({ title, seqid: gene.seqid, start, end, chosen: gene.id });
  }

  move(shift, zoom) {
    const { seqid, start, end } = this.view, length = this.lengths.get(seqid), old = end - start;
    const size = Math.min(Math.max(Math.round(old * zoom), NARROWEST), Math.max(WIDEST, old), length);
    const first = Math.round(start + old * (0.5 + shift) - size / 2);
    const within = Math.min(Math.max(first, 0), length - size);
    this.show({ ...this.view, start: within, end: within + size });
  }

  async show(wanted) {
    const start = Math.max(wanted.start, 0), end = Math.min(wanted.end, this.lengths.get(wanted.seqid));
    const view = (this.view = { ...wanted, start, end });
    const sheets = this.sheets.filter((each) => each.seqid === view.seqid && each.start < end && each.end > start);
    const drawings = await Promise.all(sheets.map(async ({ bundle, number }) =>
      drawingOf((await unpack(this.texts[bundle]))[number])));
    // Another view may have been asked for meanwhile.
    if (view === this.view) drawLocus(byId("view"), view, drawings, this.onChoice);
  }
}

class GeneTable {
  constructor(index) {
    this.sorted = this.genes = genesOf(index.genes);
    this.viewer = new Viewer(index.sheets, (id) => this.choose(this.named(id)));
    this.addHeadings();
    this.addKinds();
    byId("search").oninput = byId("flag").onchange = () => this.search();
    byId("previous").onclick = () => this.list(this.first - PAGE);
    byId("next").onclick = () => this.list(this.first + PAGE);
    addEventListener("hashchange", () => this.followLink());
    const [junctions, proteins, repeats] = index.most;
    byId("bounds").textContent = "For each gene, this page holds the most frequent other junctions " +
      `(up to ${junctions} a lane), the best proteins (${proteins}) and the longest repeats (${repeats}).`;
  }

  named(id) {
    return this.genes.find((gene) => gene.id === id);
  }

  addHeadings() {
    const row = byId("listing").querySelector("thead tr");
    for (const column of COLUMNS) {
      const cell = row.appendChild(html("th", "", column.isNumber ? "" : "text"));
      cell.appendChild(html("button", column.title)).onclick = () => {
        const sign = cell.ariaSort === "ascending" ? -1 : 1;
        for (const other of row.children) other.ariaSort = null;
        cell.ariaSort = sign > 0 ? "ascending" : "descending";
        this.sort(column, sign);
      };
    }
  }

  addKinds() {
    const counts = new Map();
    for (const gene of this.genes) {
      for (const kind of gene.kinds) counts.set(kind, (counts.get(kind) ?? 0) + 1);
    }
    for (const kind of [...counts.keys()].sort(naturally)) {
      byId("flag").add(new Option(`${isolated(kind)} (${numbers.format(counts.get(kind))})`, kind));
    }
  }

  // Empty cells come last either way.
  sort(column, sign) {
    const keys = this.genes.map(column.key ?? column.text);
    const compare = column.key ? (a, b) => a - b : naturally;
    this.sorted = [...this.genes].sort((one, other) => {
      const a = keys[one.number], b = keys[other.number];
      return a === "" || b === "" ? (a === "") - (b === "") : sign * compare(a, b);
    });
    this.search();
  }

  // The stretch that SEQ:START-END or SEQ:POSITION means, if any.
  region(text) {
    // The table's own places end in a strand.
    const [, typed, ...ends] = /^(.+):\s*(\d[\d,]*)(?:\s*(?:[-–]|\.\.)\s*(\d[\d,]*))?(?: [-+.])?$/.exec(text) ?? [];
    if (!typed) return null;
    const isAlike = (name) => name.toLowerCase() === typed.toLowerCase();
    const seqid = this.viewer.lengths.has(typed) ? typed : [...this.viewer.lengths.keys()].find(isAlike);
    if (!seqid) return null;
    const [first, last = first] = ends.filter(Boolean).map((each) => Number(each.replaceAll(",", "")));
    const isOnIt = first <= last && last > 0 && first <= this.viewer.lengths.get(seqid);
    return isOnIt ? { title: "Chosen region", seqid, start: first - 1, end: last } : null;
  }

  search() {
    // A place that was copied from the page brings the marks of `isolated` along.
    const text = byId("search").value.replace(/[\u2066\u2069]/g, "").trim(), kind = byId("flag").value;
    const lower = text.toLowerCase(), words = lower.split(/\s+/).filter(Boolean);
    const region = this.named(text) ? null : this.region(text);
    const fits = region
      ? (gene) => gene.seqid === region.seqid && gene.start < region.end && gene.end > region.start
      : (gene) => words.every((word) => wordsOf(gene).includes(word));
    const found = this.sorted.filter((gene) => (!kind || gene.kinds.includes(kind)) && fits(gene));
    // "g1" is also in "g10", so a whole ID or symbol comes first.
    const isExact = (gene) => text && [gene.id, gene.symbol, gene.tag].some((name) => name.toLowerCase() === lower);
    this.found = [...found.filter(isExact), ...found.filter((gene) => !isExact(gene))];
    const size = region ? region.end - region.start : 0;
    const isDrawn = size >= NARROWEST && size <= WIDEST;
    this.chosen = isDrawn ? null : (this.found[0] ?? this.chosen);
    this.list(0);
    if (isDrawn) return this.viewer.show(region);
    if (this.chosen) return this.viewer.showGene(this.chosen);
  }

  list(first) {
    const total = this.found.length, shown = this.found.slice((this.first = first), first + PAGE);
    byId("listing").querySelector("tbody").replaceChildren(...shown.map((gene) => this.row(gene)));
    byId("previous").disabled = first === 0;
    byId("next").disabled = first + PAGE >= total;
    const rows = range({ start: first, end: first + shown.length });
    byId("count").textContent = total ? `${rows} of ${numbers.format(total)}` : "No gene matches.";
  }

  row(gene) {
    const row = html("tr", "", gene === this.chosen ? "chosen" : "");
    COLUMNS.forEach((column, i) => {
      const cell = row.appendChild(html("td", "", column.isNumber ? "" : "text"));
      cell.append(i ? column.text(gene) : html("button", gene.id));
      cell.title = cell.textContent;
    });
    row.onclick = () => this.choose(gene);
    return row;
  }

  choose(gene) {
    if (!gene) return;
    this.chosen = gene;
    [...byId("listing").querySelector("tbody").children].forEach((row, i) =>
      row.classList.toggle("chosen", this.found[this.first + i] === gene));
    this.viewer.showGene(gene);
  }

  // report.html#find=TEXT opens with that search.
  followLink() {
    const text = new URLSearchParams(location.hash.slice(1)).get("find");
    if (text !== null) {
      byId("search").value = text;
      byId("search").scrollIntoView();
    }
    return this.search();
  }
}

async function start() {
  if (byId("genes")) await new GeneTable(await unpack(byId("genes").textContent)).followLink();
  for (const figure of document.querySelectorAll("[data-drawing]")) {
    const drawing = drawingOf(await unpack(figure.dataset.drawing));
    const draw = () => drawLocus(figure, drawing, [drawing]);
    draw();
    onNewWidth(figure, draw);
  }
  performance.mark("drawn");
}

start().catch((error) => {
  document.querySelector(".locus").textContent = `This browser cannot draw the genes: ${error}`;
  throw error;
});
