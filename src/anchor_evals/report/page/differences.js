// Where two texts differ: first by sentence, and then by word within the sentences that changed.
// A stretch is { left, right, same }, and the stretches of two texts join up to both.
const SENTENCE_END = /(?<=[.!?] +|[。！？]|\n)(?=[^\s])/u;
const WORD = /\[MASK\]|\p{sc=Han}|\p{N}+(?:[.,]\p{N}+)*|(?:(?!\p{sc=Han})\p{L})+|\s+|[^]/gu;
const GAP = /^\[… [\d,]+ characters left out …\]$/m;
// Past this many comparisons, a passage is marked as a whole.
const MOST_COMPARISONS = 4e6;

// Two lists of pieces as stretches, by the longest common subsequence of their keys.
function align(left, right, key = (piece) => piece) {
  const stretches = [];
  function add(leftText, rightText, same) {
    const last = stretches.at(-1);
    if (same || last?.same !== false) stretches.push({ left: leftText, right: rightText, same });
    else Object.assign(last, { left: last.left + leftText, right: last.right + rightText });
  }
  if (left.length * right.length > MOST_COMPARISONS) {
    const [leftText, rightText] = [left.join(""), right.join("")];
    return [{ left: leftText, right: rightText, same: leftText === rightText }];
  }
  const [leftKeys, rightKeys] = [left.map(key), right.map(key)];
  // shared[i][j]: how many pieces the lists have in common from i and j on.
  const shared = Array.from({ length: left.length + 1 }, () => new Uint16Array(right.length + 1));
  for (let i = left.length - 1; i >= 0; i--) {
    for (let j = right.length - 1; j >= 0; j--) {
      const skipping = Math.max(shared[i + 1][j], shared[i][j + 1]);
      shared[i][j] = leftKeys[i] === rightKeys[j] ? shared[i + 1][j + 1] + 1 : skipping;
    }
  }
  for (let i = 0, j = 0; i < left.length || j < right.length; ) {
    if (leftKeys[i] === rightKeys[j]) add(left[i++], right[j++], true);
    else if (j === right.length || (i < left.length && shared[i + 1][j] >= shared[i][j + 1])) add(left[i++], "", false);
    else add("", right[j++], false);
  }
  return stretches;
}

// Whether the two sides have half of their text in common.
function mostlyAlike(stretches) {
  let shared = 0;
  let total = 0;
  for (const { left, right, same } of stretches) {
    const length = (left + right).replace(/\s/g, "").length;
    total += length;
    if (same) shared += length;
  }
  return shared >= total / 2;
}

function byWord(stretch) {
  const words = align(stretch.left.match(WORD) ?? [], stretch.right.match(WORD) ?? []);
  // Unrelated sentences share a few words by chance, and marking around those would only confuse.
  if (!mostlyAlike(words)) return [stretch];
  const joined = [];
  for (const word of words) {
    const [before, space] = joined.slice(-2);
    if (!word.same && before?.same === false && space?.left === " " && space.same) {
      joined.pop();
      before.left += ` ${word.left}`;
      before.right += ` ${word.right}`;
    } else joined.push(word);
  }
  return joined;
}

function compare(left, right) {
  const sentences = (text) => text.split(SENTENCE_END).filter(Boolean);
  return align(sentences(left), sentences(right), (sentence) => sentence.trim()).flatMap((stretch) => {
    if (stretch.same) return [stretch];
    // Two long texts lose their middles at different words, which is no difference between them.
    const isAtGap = GAP.test(stretch.left) && GAP.test(stretch.right);
    if (isAtGap && stretch.left.length + stretch.right.length < (left.length + right.length) / 8) {
      return [{ ...stretch, same: true }];
    }
    return byWord(stretch);
  });
}
