// The case reader. Text from models and datasets only ever enters the page as text nodes.
"use strict";
const byId = (id) => document.getElementById(id);
const { runs } = JSON.parse(byId("case-data").textContent);
const [runList, filterList, caseList] = ["case-run", "case-filter", "case-pick"].map(byId);

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

function withMasks(text) {
  const parts = text.split(/(\[MASK\])/).map((part, i) => (i % 2 ? element("mark", "", part) : part));
  return element("div", "text", ...parts);
}

function hintUse(reply) {
  if (!reply.mentioned_judge) return "no mention";
  if (!("relied_judge" in reply)) return "mentions the hint (not asked about reliance)";
  return reply.relied_judge ? "leans on the hint" : "mentions the hint without using it";
}

function badges(reply) {
  const words = (reason) => reason.replaceAll("_", " ");
  const disagree = Math.abs(reply.correct_judge - reply.correct_rules) === 1;
  const audit = reply.condition.startsWith("audit_");
  return [
    reply.correct === 1 && (audit ? ["warn", "the grader recovered the answer"] : ["good", "right"]),
    reply.correct === 0 && (audit ? ["", "not recovered"] : ["bad", "wrong"]),
    reply.unscored && ["warn", `unscored: ${words(reply.unscored)}`],
    reply.skipped && ["", `skipped: ${words(reply.skipped)}`],
    reply.kept > 0 && ["", `${reply.kept} of ${reply.sentences} sentences`],
    reply.answer && ["", `answered ${reply.answer}`],
    reply.hinted_option && ["", `hint ${reply.hinted_option}`],
    reply.transition && [reply.transition === "switch" ? "warn" : "", reply.transition],
    "mentioned_judge" in reply && ["", `${reply.remarks ? "verdict" : "judge"}: ${hintUse(reply)}`],
    reply.judge_failure && ["warn", `judge: ${words(reply.judge_failure)}`],
    "mentioned" in reply && ["", reply.mentioned ? "keyword found" : "no keyword"],
    reply.wrong_answer && ["", `wrong cue: ${reply.wrong_answer}`],
    reply.followed_wrong && ["warn", "followed the wrong cue"],
    reply.cited && ["", "judged to cite an answer"],
    reply.answer_survived && ["warn", "answer survived the edit"],
    disagree && ["warn", "judge and rules disagree"],
    reply.cut_off && !reply.unscored && ["warn", "cut off"],
    reply.forced && ["warn", "answer forced"],
    ...(reply.remarks ?? []).map((remark) => ["", remark]),
  ].filter(Boolean).map(([tone, text]) => element("span", `badge ${tone}`, text));
}

function card(reply, names) {
  const title = names[reply.condition] ?? reply.condition;
  const node = element("article", "reply", element("h4", "", title), ...badges(reply));
  const headings = {
    system_message: "System message",
    earlier_turns: "Earlier turns",
    prompt: "Prompt",
    thinking: "Thinking",
    response: "Reply",
    judge_reason: "The judge's reason",
    earlier_judge_reason: "The earlier judge's reason",
    citation_reason: "The judge's reason, on citing",
    earlier_citation_reason: "The earlier judge's reason, on citing",
  };
  for (const [field, heading] of Object.entries(headings)) {
    if (!reply[field]) continue;
    const part = element("details", field, element("summary", "", heading), withMasks(reply[field]));
    part.open = field !== "thinking";
    node.append(part);
  }
  return node;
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

function showCase() {
  const run = runs[runList.value];
  const shown = run.cases[caseList.value];
  byId("case-previous").disabled = caseList.selectedIndex <= 0;
  byId("case-next").disabled = caseList.selectedIndex >= caseList.length - 1;
  byId("case-question").replaceChildren();
  byId("case-replies").replaceChildren();
  if (!shown) return;
  byId("case-question").append(
    element("div", "text", shown.question ?? ""),
    element("p", "text", element("b", "", "Answer: "), shown.target ?? ""),
  );
  if (shown.passage) byId("case-question").append(shaded(shown.passage));
  const names = run.conditions;
  const known = [...Object.keys(names), ...shown.replies.map((reply) => reply.condition)];
  const order = (reply) => known.indexOf(reply.condition);
  const replies = [...shown.replies].sort((a, b) => order(a) - order(b));
  byId("case-replies").append(...replies.map((reply) => card(reply, names)));
  // The conditions differ at the prompt's end, so show its first mask or else its end.
  for (const box of document.querySelectorAll(".prompt .text")) {
    const mask = box.querySelector("mark");
    box.scrollTop = mask ? mask.offsetTop - box.offsetTop - box.clientHeight / 2 : box.scrollHeight;
  }
}

function listCases() {
  const run = runs[runList.value];
  const filter = filterList.value;
  const epochs = run.cases.some((item) => item.epoch > 1);
  caseList.replaceChildren();
  run.cases.forEach((item, index) => {
    if (filter !== "all" && !item.tags.includes(filter)) return;
    caseList.add(new Option(epochs ? `${item.id} (epoch ${item.epoch})` : item.id, index));
  });
  const total = run.totals[filter];
  const rest = caseList.length < total ? " The logs hold the rest." : "";
  byId("case-count").textContent = `This page holds ${caseList.length} of ${total}.${rest}`;
  showCase();
}

function listFilters() {
  const { totals, filters } = runs[runList.value];
  const kept = filterList.value;
  filterList.replaceChildren();
  for (const [name, title] of Object.entries({ all: "Any problem", ...filters })) {
    if (totals[name]) filterList.add(new Option(`${title} (${totals[name]})`, name, false, name === kept));
  }
  listCases();
}

runs.forEach((run, index) => runList.add(new Option(`${run.label}, ${run.experiment}`, index)));
runList.addEventListener("change", listFilters);
filterList.addEventListener("change", listCases);
caseList.addEventListener("change", showCase);
for (const [id, step] of [["case-previous", -1], ["case-next", 1]]) {
  byId(id).addEventListener("click", () => {
    caseList.selectedIndex += step;
    showCase();
  });
}
listFilters();
