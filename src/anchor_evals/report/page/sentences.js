// A passage whose stretches have counts: one line for each, with a bar of those counts. A line opens on a click.
function swatch(index, parts, ...children) {
  // The last two parts are "another answer" and "no answer", whatever comes before them.
  const fromEnd = parts.length - index;
  return element("span", fromEnd <= 2 ? `swatch rest-${fromEnd}` : `swatch part-${index}`, ...children);
}

function countsBar(counts, parts) {
  const bar = element("span", "counts-bar");
  const words = [];
  counts.forEach((count, index) => {
    if (!count) return;
    const piece = swatch(index, parts);
    piece.style.flexGrow = count;
    bar.append(piece);
    words.push(`${parts[index]}: ${count}`);
  });
  return Object.assign(bar, { role: "img", title: words.join(", "), ariaLabel: words.join(", ") });
}

function sentenceLine({ text, shade, note, counts, details }, parts) {
  const words = element("span", shade === null ? "stretch unmeasured" : "stretch", text.trim());
  words.style.setProperty("--shade", shade ?? 0);
  const summary = element("summary", "", countsBar(counts, parts), element("span", "text", words, element("small", "", note)));
  return element("details", "sentence", summary, element("ul", "", ...details.map((line) => element("li", "text", line))));
}

function sentenceLines({ caption, stretches, parts }) {
  const keys = parts.map((name, index) => element("span", "", swatch(index, parts), name));
  const used = keys.filter((_, index) => stretches.some(({ counts }) => counts[index]));
  const lines = stretches.map((stretch) => sentenceLine(stretch, parts));
  return element("div", "passage", element("p", "note", caption), element("p", "swatches", ...used), element("div", "sentences", ...lines));
}
