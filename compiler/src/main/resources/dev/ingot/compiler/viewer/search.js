// @ts-check
// Finds boxes by what a user types, or by the filter that a chip of the overview stands for.

/**
 * A search result. `via` says what matched, if the box's own names did not.
 * @typedef {{box: number, via?: string}} Hit
 */

/** @typedef {(text: string) => boolean} Matcher */

/**
 * What `FILTER:WORD` compares its word with. The overview's chips count the same words.
 * @type {Record<'op' | 'reason', (box: Box) => string[]>}
 */
const FILTERS = {
  op: box => box.work ? [box.ops[0]] : [],
  reason: box => [...new Set(box.step?.reasons.map(reason => reason.topic))],
};

/**
 * Whole matches come before partial ones. A filter that finds nothing is taken as part of a name.
 * @param {Stage} stage
 * @param {string} query
 * @returns {Hit[]}
 */
function search(stage, query) {
  const filtered = Object.entries(FILTERS).flatMap(([filter, wordsOf]) =>
    stage.boxes.flatMap((box, i) => wordsOf(box).some(word => `${filter}:${word}` === query) ? [{box: i}] : []));
  if (filtered.length > 0) return filtered;

  /** @type {Map<number, Hit>} */
  const hits = new Map();
  for (const matches of matchers(query)) {
    for (const hit of [...matchingBoxes(stage, matches), ...matchingRules(stage, matches)]) {
      if (!hits.has(hit.box)) hits.set(hit.box, hit);
    }
  }
  return [...hits.values()];
}

/**
 * Finds the sources that match but have no box at this stage.
 * @param {Stage} stage
 * @param {string} query
 */
function searchGone(stage, query) {
  const [, partly] = matchers(query);
  return stage.page.sources.flatMap((source, i) =>
    stage.covers[i].length === 0 && sourceWords(source).some(partly) ? [i] : []);
}

/**
 * @param {Stage} stage
 * @param {Matcher} matches
 * @returns {Hit[]}
 */
function matchingBoxes(stage, matches) {
  return stage.boxes.flatMap((box, i) => {
    if (ownWords(box).some(matches)) return [{box: i}];
    const via = indirectWords(stage, box).find(({words}) => words.some(matches))?.via;
    return via ? [{box: i, via}] : [];
  });
}

/**
 * Returns what else a box is found by, each with the caption that explains such a hit.
 * @param {Stage} stage
 * @param {Box} box
 * @returns {{words: string[], via: string}[]}
 */
function indirectWords(stage, box) {
  const {step} = box;
  const {placed} = stage;
  const devices = step && placed ? stage.nodesOf(step).map(node => placed.deviceOf(node)) : [stage.deviceOf(box)];
  return [
    ...box.sources
        .map(source => stage.page.sources[source])
        .map(source => ({words: sourceWords(source), via: `covers ${source.op} ${source.node}`})),
    ...devices.filter(device => device).map(device => ({words: [device, `@${device}`], via: `placed on ${device}`})),
    ...(step ? [
      {words: [step.implementation], via: `runs ${step.implementation}`},
      ...stage.nodesOf(step).map(node => ({words: ownWords(node), via: `covers ${node.name}`})),
      ...step.reasons.map(({topic, text}) => ({words: [topic, text], via: `${topic}: ${text}`})),
    ] : []),
  ];
}

/**
 * Finds the boxes that a matching rule made, or nearly applied to.
 * @param {Stage} stage
 * @param {Matcher} matches
 * @returns {Hit[]}
 */
function matchingRules(stage, matches) {
  return stage.remarks
      .filter(remark => matches(remark.rule))
      .map(remark => ({
        box: stage.locate(subjectOf(remark)),
        via: `${remark.outcome === 'applied' ? 'rewritten by' : 'near miss of'} ${remark.rule}`,
      }))
      .filter(hit => hit.box !== NONE);
}

/** @param {Box} box */
function ownWords({name, value, ops, operands}) {
  return [name, value, ...ops, ...operands.filter(operand => operand.box === NONE).map(constant => constant.value)];
}

/** @param {Source} source */
function sourceWords(source) {
  return [source.node, source.value, source.op];
}

/**
 * @param {string} query
 * @returns {Matcher[]} a test for a whole match, and one for a partial match
 */
function matchers(query) {
  const wanted = query.toLowerCase();
  return [text => text.toLowerCase() === wanted, text => text.toLowerCase().includes(wanted)];
}
