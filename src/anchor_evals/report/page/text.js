// Putting text on the page. Text from models and datasets only ever enters it as text nodes.
const byId = (id) => document.getElementById(id);
const CHINESE = /(\p{sc=Han}[\p{sc=Han}\u3000-\u303f\uff00-\uffef]*)/u;
// Japanese and Korean use the same characters, in other shapes.
const OTHER_SCRIPTS = /[\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}]/u;

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

// The text as strings and nodes: `wrap` gets each match of `pattern`, which must be one whole group.
function wrapping(text, pattern, wrap) {
  return text.split(pattern).map((part, index) => (index % 2 ? wrap(part) : part));
}

// So that a browser picks a Chinese font for Chinese, and a screen reader a Chinese voice.
function markChinese(root) {
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  const found = [];
  while (walker.nextNode()) {
    const node = walker.currentNode;
    if (node.parentElement.closest("script, [lang=zh]")) continue;
    if (CHINESE.test(node.data) && !OTHER_SCRIPTS.test(node.data)) found.push(node);
  }
  const marked = (text) => Object.assign(element("span", "", text), { lang: "zh" });
  for (const node of found) {
    if (node.parentElement instanceof HTMLOptionElement) node.parentElement.lang = "zh";
    else node.replaceWith(...wrapping(node.data, CHINESE, marked));
  }
}

markChinese(document.body);
