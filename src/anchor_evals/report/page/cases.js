// The case reader: which run, filter, problem and pair are in view, kept in the page's address.
const { runs, lines } = JSON.parse(byId("case-data").textContent);
const ADDRESS = "#cases?";
// `show` is "all", a kind, or KIND/CONDITION. `item` is undefined where the page holds no such case.
let view = { run: runs[0], show: "all" };

const textOf = (reply, field) =>
  field === "prompt" ? reply.prompt.map((number) => lines[number]).join("\n") : (reply[field] ?? "");
const findCase = (items, { id, epoch } = {}) =>
  items.find((item) => item.id === id && item.epoch === epoch) ?? items.find((item) => item.id === id);
const findBranch = (item, branch) => item.replies.find((reply) => reply.branch === branch);

function matchingReplies(item, show) {
  const [kind, condition] = show.split("/");
  return item.replies.filter((reply) => reply.tags.includes(kind) && (!condition || reply.condition === condition));
}

function casesOf(run, show) {
  return run.cases.filter((item) => show === "all" || item.tags.includes(show) || matchingReplies(item, show).length);
}

// A reply on the right, and on the left the one that it is read against.
function pairFor(run, item, reply) {
  const [first, second = first] = item.replies;
  if (!reply || reply === first) return { left: first, right: second };
  const counterparts = item.replies.filter((it) => it.condition === run.counterparts[reply.condition]);
  const variant = (it) => it.branch.slice(it.condition.length);
  return { left: counterparts.find((it) => variant(it) === variant(reply)) ?? counterparts[0] ?? first, right: reply };
}

// The pair of these branches, if the case has both.
function namedPair(item, left, right) {
  const pair = { left: findBranch(item, left), right: findBranch(item, right) };
  return pair.left && pair.right ? pair : undefined;
}

// Go to a case. The reader's pair stays, unless the filter matched another reply.
function go({ run = view.run, show = view.show, item = view.item, missing }) {
  const held = casesOf(run, show);
  item = findCase(held, item) ?? held[0];
  let pair;
  if (item) {
    const matching = matchingReplies(item, show);
    pair = namedPair(item, view.pair?.left.branch, view.pair?.right.branch);
    const staysOnTopic = !matching.length || (show === view.show && matching.includes(pair?.right));
    if (!pair || !staysOnTopic) pair = pairFor(run, item, matching[0]);
  }
  view = { run, show, item, pair, missing };
}

// Keep the problem, and the filter too if it still matches.
function changeRun(run, show, wanted) {
  const item = findCase(run.cases, wanted);
  const keepsFilter = item ? casesOf(run, show).includes(item) : Object.hasOwn(run.totals, show);
  const missing = wanted && !item ? `This page does not hold ${wanted.id} for this run.` : undefined;
  go({ run, show: keepsFilter ? show : "all", item: item ?? {}, missing });
}

function readAddress() {
  const fields = Object.fromEntries(new URLSearchParams(location.hash.slice(ADDRESS.length)));
  const run = runs.find((it) => it.experiment === fields.experiment && it.label === fields.run);
  view.pair = undefined;
  const wanted = "problem" in fields ? { id: fields.problem, epoch: Number(fields.epoch ?? 1) } : undefined;
  changeRun(run ?? runs[0], fields.show ?? "all", wanted);
  if (!run) view.missing = "This page does not hold the run in that address.";
  if (view.item) view.pair = namedPair(view.item, fields.left, fields.right) ?? view.pair;
}

function writeAddress() {
  const { run, show, item, pair } = view;
  const fields = { experiment: run.experiment, run: run.label, show };
  if (item) Object.assign(fields, { problem: item.id, epoch: item.epoch, left: pair.left.branch, right: pair.right.branch });
  byId("cases").classList.add("visited");
  history.replaceState(null, "", ADDRESS + new URLSearchParams(fields));
}

// `choices` are [value, words]. The list itself stays, so that it keeps the keyboard's focus.
function fill(id, choices, chosen) {
  const list = byId(id);
  const listed = [...list.options].map((option) => [option.value, option.textContent]);
  if (JSON.stringify(listed) !== JSON.stringify(choices)) {
    list.replaceChildren(...choices.map(([value, words]) => new Option(words, value)));
  }
  list.value = chosen;
}

function filterTitle(run, show) {
  const [kind, condition] = show.split("/");
  const replies = run.cases.flatMap((item) => item.replies);
  const under = condition ? `, under ${replies.find((it) => it.branch === condition)?.title ?? condition}` : "";
  return `${run.filters[kind] ?? "Any problem"}${under} (${run.totals[show]})`;
}

function showControls() {
  const { run, show, item, missing } = view;
  const held = casesOf(run, show);
  const place = held.indexOf(item);
  const filters = new Set(["all", ...Object.keys(run.filters).filter((kind) => run.totals[kind]), show]);
  const hasEpochs = run.cases.some((it) => it.epoch > 1);
  const name = (it) => (hasEpochs ? `${it.id} (epoch ${it.epoch})` : it.id);
  fill("case-run", runs.map((it, index) => [String(index), `${it.label}, ${it.title}`]), runs.indexOf(run));
  fill("case-filter", [...filters].map((it) => [it, filterTitle(run, it)]), show);
  fill("case-pick", held.map((it) => [String(run.cases.indexOf(it)), name(it)]), run.cases.indexOf(item));
  // A button that is disabled outright would drop the keyboard's focus.
  byId("case-previous").ariaDisabled = place <= 0;
  byId("case-next").ariaDisabled = place >= held.length - 1;
  byId("case-position").textContent = `${place + 1} of ${held.length}`;
  const total = run.totals[show];
  const rest = held.length < total && `This page holds ${held.length} of ${total} such cases. A higher --cases adds more.`;
  byId("case-count").textContent = [missing, rest].filter(Boolean).join(" ");
}

function shaded({ caption, stretches }) {
  const parts = stretches.flatMap(({ text, shade, note }) => {
    const words = text.trimEnd();
    const node = element("span", shade === null ? "stretch unmeasured" : "stretch", words);
    node.style.setProperty("--shade", shade ?? 0);
    return [node, element("small", "", note), text.slice(words.length) || " "];
  });
  return element("div", "passage", element("p", "note", caption), element("div", "text", ...parts));
}

function branchButton(reply) {
  const button = element("button", "", reply.title, " ", ...reply.badges.slice(0, 1).map(badge));
  button.value = reply.branch;
  button.addEventListener("click", () => choosePair(pairFor(view.run, view.item, reply)));
  return button;
}

function showCase() {
  const { item } = view;
  showControls();
  byId("case").hidden = !item;
  if (item) {
    byId("case-question").replaceChildren(
      element("div", "text", item.question ?? ""),
      element("p", "text", element("b", "", "Answer: "), item.target ?? ""),
      ...(item.passage ? [(item.passage.parts.length ? sentenceLines : shaded)(item.passage)] : []),
    );
    byId("case-branches").replaceChildren(...item.replies.map(branchButton));
    for (const side of SIDES) fill(`case-${side}`, item.replies.map((it) => [it.branch, it.title]), "");
    showChosenPair();
  }
  markChinese(byId("cases"));
}

function showChosenPair() {
  const shown = SIDES.map((side) => view.pair[side].branch);
  for (const button of byId("case-branches").children) button.ariaPressed = shown.includes(button.value);
  showPair(view.pair, textOf);
}

function choosePair(pair) {
  view.pair = pair;
  showChosenPair();
  markChinese(byId("case-pair"));
  writeAddress();
}

function step(by) {
  const held = casesOf(view.run, view.show);
  const item = held[held.indexOf(view.item) + by];
  if (item) go({ item });
}

function followAddress() {
  if (!location.hash.startsWith(ADDRESS)) return;
  byId("cases").classList.add("visited");
  readAddress();
  showCase();
  byId("case-controls").focus({ preventScroll: true });
  byId("case-controls").scrollIntoView();
}

for (const [id, event, move] of [
  ["case-run", "change", (value) => changeRun(runs[value], view.show, view.item)],
  ["case-filter", "change", (show) => go({ show })],
  ["case-pick", "change", (value) => go({ item: view.run.cases[value] })],
  ["case-previous", "click", () => step(-1)],
  ["case-next", "click", () => step(1)],
]) {
  byId(id).addEventListener(event, ({ currentTarget }) => {
    move(currentTarget.value);
    showCase();
    writeAddress();
  });
}
byId("case-filter").addEventListener("change", () => byId("case-controls").scrollIntoView());
for (const side of SIDES) {
  byId(`case-${side}`).addEventListener("change", ({ target }) => {
    choosePair({ ...view.pair, [side]: findBranch(view.item, target.value) });
  });
}
addEventListener("hashchange", followAddress);
go({});
showCase();
followAddress();
