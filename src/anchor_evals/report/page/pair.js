// Two replies side by side. Each text is one box with two columns, so that they scroll together.
const SIDES = ["left", "right"];
// A row ends early once its two sides are this many characters apart, so that what follows stays level.
const MOST_DRIFT = 60;

const badge = ([text, tone]) => element("span", `badge ${tone}`, text);
const withMasks = (text) => wrapping(text, /(\[MASK\])/, (mask) => element("b", "mask", mask));
const isDifference = ({ left, right, same }) => !same && (left + right).trim() !== "";

// The stretches in rows, which begin level in the two columns.
function inRows(stretches) {
  const rows = [];
  let left = "";
  let right = "";
  for (const stretch of stretches) {
    const endsLine = [left, right].every((text) => text === "" || text.endsWith("\n"));
    if (endsLine || (stretch.same && Math.abs(left.length - right.length) > MOST_DRIFT)) {
      rows.push([]);
      left = right = "";
    }
    rows.at(-1).push(stretch);
    left += stretch.left;
    right += stretch.right;
  }
  return rows;
}

// One side of a stretch. An empty mark shows where the other side has text that this one lacks.
function stretchNodes(stretch, side) {
  const text = stretch[side];
  if (!isDifference(stretch)) return withMasks(text);
  const words = text.trimEnd();
  return [element("mark", "", ...withMasks(words)), text.slice(words.length)];
}

function showTexts(part, left, right) {
  part.hidden = !left && !right;
  let stretches = compare(left, right);
  // What the model was given is always compared. Its own two texts may have nothing in common.
  const unrelated = !("given" in part.dataset) && !mostlyAlike(stretches);
  if (unrelated) stretches = [{ left, right, same: true }];
  const rows = inRows(stretches);
  const box = part.querySelector(".both");
  box.style.setProperty("--rows", rows.length);
  for (const side of SIDES) {
    const blocks = rows.map((row) => element("div", "", ...row.flatMap((it) => stretchNodes(it, side))));
    blocks.forEach((block) => block.normalize());
    box.querySelector(`.${side}`).replaceChildren(...blocks);
  }
  const count = stretches.filter(isDifference).length;
  const verdict = count ? `${count} difference${count > 1 ? "s" : ""}` : "the same";
  const scope = GAP.test(left) || GAP.test(right) ? " in what is shown" : "";
  part.querySelector("summary span").textContent = unrelated ? "" : verdict + scope;
  part.querySelector("button").hidden = count < 2;
  box.scrollTop = 0;
  if (count) showDifference(part, 0);
}

function showDifference(part, number) {
  const box = part.querySelector(".both");
  const marks = SIDES.map((side) => [...box.querySelectorAll(`.${side} mark`)]);
  const count = marks[0].length;
  const shown = number % count;
  part.dataset.difference = shown;
  part.querySelector("button").textContent = `Next difference (${shown + 1} of ${count})`;
  for (const ofSide of marks) {
    ofSide.forEach((mark, index) => mark.classList.toggle("current", count > 1 && index === shown));
  }
  box.scrollTop = Math.min(...marks.map((ofSide) => ofSide[shown].offsetTop)) - box.clientHeight / 3;
}

// `pair` has a reply for each side. `textOf(reply, field)` gives one of its texts.
function showPair(pair, textOf) {
  for (const side of SIDES) {
    byId(`case-${side}`).value = pair[side].branch;
    byId(`case-${side}-badges`).replaceChildren(...pair[side].badges.map(badge));
  }
  for (const part of document.querySelectorAll("#case-pair details")) {
    showTexts(part, textOf(pair.left, part.className), textOf(pair.right, part.className));
  }
}

for (const part of document.querySelectorAll("#case-pair details")) {
  part.querySelector("button").addEventListener("click", () => {
    showDifference(part, Number(part.dataset.difference) + 1);
  });
}
