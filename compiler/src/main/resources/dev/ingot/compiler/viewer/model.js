// @ts-check
// The data, as Page.java describes it, and the questions that the page asks of it.

/**
 * @typedef {{x: number, y: number}} Point
 * @typedef {{x: number, y: number, width: number, height: number}} Frame
 * @typedef {{from: number, to: number, routed: boolean, points: Point[]}} Edge
 * @typedef {{width: number, height: number, frames: Frame[], edges: Edge[]}} Layout
 * @typedef {{node: string, value: string, op: string, place: string}} Source
 * @typedef {{kind: string, ops: string[], tags: string[], rows: {op: string, name: string}[],
 *   type: string}} Face
 * @typedef {{value: string, type: string, box: number}} Operand
 * @typedef {{name: string, value: string, ops: string[], type: string, device: string,
 *   work: boolean, once: boolean, output: boolean, statement: string, operands: Operand[],
 *   sources: number[], face: Face}} Box
 * @typedef {{box: number, millis: number, share: number}} Heat
 * @typedef {{boxes: Box[], layout: Layout, heat: Heat[]}} Drawing
 * @typedef {{stage: number, outcome: string, number: number, node: string, rule: string,
 *   place: string, reason: string, sources: number[]}} Remark
 * @typedef {{title: string, stages: {name: string, drawing: number}[], drawings: Drawing[],
 *   sources: Source[], folded: number[], remarks: Remark[],
 *   abbreviations: {brief: string, symbol: string}[], notices: string[]}} Page
 */

/**
 * What the user chose, in terms that mean something at every stage.
 * @typedef {{name: string, value?: string, sources: number[]}} Subject
 */

/**
 * A search result. `via` is the source that matched, if the box itself did not.
 * @typedef {{box: number, via?: Source}} Hit
 */

/** In place of the index of a box. */
const NONE = -1;

/** One stage of the compilation. */
class Stage {
  /**
   * @param {Page} page
   * @param {number} index
   */
  constructor(page, index) {
    this.page = page;
    this.index = index;
    this.name = page.stages[index].name;
    this.drawing = page.drawings[page.stages[index].drawing];
    this.boxes = this.drawing.boxes;
    this.work = this.boxes.filter(box => box.work);
    this.remarks = page.remarks.filter(remark => remark.stage <= index);
    this.misses = this.remarks.filter(remark => remark.outcome === 'rejected');

    /** @type {number[][]} The boxes that stand for each source. */
    this.covers = page.sources.map(() => []);
    this.boxes.forEach((box, i) => box.sources.forEach(source => this.covers[source].push(i)));
    this.missed = new Set(this.misses.map(miss => this.locate(subjectOf(miss))));
  }

  /**
   * Returns the boxes that stand for any of these sources.
   * @param {number[]} sources
   */
  covering(sources) {
    return [...new Set(sources.flatMap(source => this.covers[source]))];
  }

  /**
   * Finds the box that best stands for a subject, or NONE if nothing is left of it.
   * @param {Subject} subject
   */
  locate({name, value, sources}) {
    const same = value === undefined ? NONE : this.boxes.findIndex(box => box.value === value);
    if (same !== NONE) return same;
    // Names may collide, so one counts only among the boxes that share a source, the last first.
    const kin = this.covering(sources).reverse();
    return kin.find(i => this.boxes[i].name === name) ?? kin.find(i => this.boxes[i].work) ?? kin[0] ?? NONE;
  }

  /** @param {number[]} sources */
  remarksOn(sources) {
    const wanted = new Set(sources);
    return this.remarks.filter(remark => remark.sources.some(source => wanted.has(source)));
  }

  /** @param {number} box */
  readers(box) {
    return this.drawing.layout.edges.filter(edge => edge.from === box).map(edge => edge.to);
  }

  /**
   * Finds boxes by name, value, op, constant or source. Whole matches come before partial ones.
   * @param {string} query
   */
  search(query) {
    /** @type {Map<number, Hit>} */
    const hits = new Map();
    for (const matches of matchers(query)) {
      this.boxes.forEach((box, i) => {
        if (hits.has(i)) return;
        const constants = box.operands.filter(operand => operand.box === NONE).map(operand => operand.value);
        if ([box.name, box.value, ...box.ops, ...constants].some(matches)) {
          hits.set(i, {box: i});
          return;
        }
        const via = box.sources.map(source => this.page.sources[source]).find(source => wordsOf(source).some(matches));
        if (via) hits.set(i, {box: i, via});
      });
    }
    return [...hits.values()];
  }

  /**
   * Finds the sources that match but have no box at this stage.
   * @param {string} query
   */
  searchGone(query) {
    const [, partly] = matchers(query);
    return this.page.sources.flatMap((source, i) => this.covers[i].length === 0 && wordsOf(source).some(partly) ? [i] : []);
  }
}

/**
 * @param {Remark} remark
 * @returns {Subject}
 */
function subjectOf(remark) {
  return {name: remark.node, sources: remark.sources};
}

/** @param {Source} source */
function wordsOf(source) {
  return [source.node, source.value, source.op];
}

/**
 * @param {string} query
 * @returns {((text: string) => boolean)[]} a test for a whole match, and one for a partial match
 */
function matchers(query) {
  const wanted = query.toLowerCase();
  return [text => text.toLowerCase() === wanted, text => text.toLowerCase().includes(wanted)];
}
