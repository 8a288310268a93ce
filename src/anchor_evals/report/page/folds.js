// A link opens the fold that holds its target, and one button opens or closes them all.
const folds = [...document.querySelectorAll("details.fold")];

function reveal(address) {
  const target = byId(address.slice(1));
  const fold = target?.closest("details.fold");
  if (!fold) return;
  fold.open = true;
  target.scrollIntoView();
}

byId("unfold").hidden = false;
byId("unfold").addEventListener("click", ({ target }) => {
  const opening = target.textContent === "Unfold all";
  for (const fold of folds) fold.open = opening;
  target.textContent = opening ? "Fold all" : "Unfold all";
});
// A click, and not only a new address: the fold may have been closed since the last one.
addEventListener("click", ({ target }) => reveal(target.closest("a[href^='#']")?.hash ?? ""));
addEventListener("hashchange", () => reveal(location.hash));
reveal(location.hash);
