// @ts-check
// The data, as Page.java describes it, and the questions that the page asks of it.

/**
 * @typedef {{x: number, y: number}} Point
 * @typedef {{x: number, y: number, width: number, height: number}} Frame
 * @typedef {{from: number, to: number, routed: boolean, points: Point[]}} Edge
 * @typedef {{width: number, height: number, frames: Frame[], edges: Edge[]}} Layout
 * @typedef {{node: string, value: string, op: string, place: string}} Source
 * @typedef {{kind: string, ops: string[], tags: string[], rows: {op: string, name: string}[],
 *   implementation: string, type: string}} Face
 * @typedef {{value: string, type: string, box: number}} Operand
 * @typedef {{millis: number, share: number}} Time
 * @typedef {{implementation: string, nodes: number[], reasons: {topic: string, text: string}[],
 *   slowFallback: boolean, time?: Time}} Step
 * @typedef {{name: string, value: string, values: string[], ops: string[], type: string,
 *   device: string, work: boolean, once: boolean, output: boolean, statement: string,
 *   operands: Operand[], sources: number[], face: Face, step?: Step}} Box
 * @typedef {{boxes: Box[], layout: Layout}} Drawing
 * @typedef {{stage: number, outcome: string, number: number, node: string, rule: string,
 *   place: string, reason: string, sources: number[]}} Remark
 * @typedef {{machine: string, inputs: {name: string, type: string}[]}} Target
 * @typedef {{title: string, stages: {name: string, drawing: number}[], drawings: Drawing[],
 *   sources: Source[], folded: number[], remarks: Remark[], target?: Target,
 *   abbreviations: {brief: string, symbol: string}[], notices: string[]}} Page
 */

/**
 * What the user chose, in terms that mean something at every stage. A box is one.
 * @typedef {{name: string, values: string[], sources: number[]}} Subject
 */

/** In place of the index of a box. */
const NONE = -1;

/** One stage of the compilation. */
class Stage {
  /**
   * @param {Page} page
   * @param {Stage[]} earlier
   */
  constructor(page, earlier) {
    this.page = page;
    this.index = earlier.length;
    this.name = page.stages[this.index].name;
    /** @type {Stage | undefined} The placed stage, if this is it or comes after it. */
    this.placed = this.name === 'placed' ? this : earlier.at(-1)?.placed;
    this.isPlan = this.name === 'planned';
    this.drawing = page.drawings[page.stages[this.index].drawing];
    this.boxes = this.drawing.boxes;
    this.work = this.boxes.filter(box => box.work);
    this.remarks = page.remarks.filter(remark => remark.stage <= this.index);
    this.misses = this.remarks.filter(remark => remark.outcome === 'rejected');

    /** @type {number[][]} The boxes that stand for each source. */
    this.covers = page.sources.map(() => []);
    this.boxes.forEach((box, i) => box.sources.forEach(source => this.covers[source].push(i)));
    /** The boxes that stand for each value. */
    this.holders = Map.groupBy(this.boxes.flatMap((box, i) => box.values.map(value => ({value, i}))), held => held.value);
    /** The box of each near miss. */
    this.missed = this.misses.map(miss => this.locate(subjectOf(miss)));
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
  locate(subject) {
    const {name, values, sources} = subject;
    const kin = new Set(this.covering(sources));
    const holders = new Set(values.flatMap(value => this.holders.get(value) ?? []).map(held => held.i));
    // Each test narrows the choice, unless none would be left. Sources count before values, as
    // placement hands a result's name to its copy on the host. Names may collide, so they come late.
    /** @type {((box: Box, i: number) => boolean)[]} */
    const preferences = [
      box => box === subject,
      (box, i) => sources.length > 0 ? kin.has(i) : box.sources.length === 0,
      (_, i) => holders.has(i),
      box => box.value === values[0],
      box => box.name === name,
      box => box.work && box.face.kind !== 'copy',
    ];
    const best = preferences.reduce((left, prefers) => {
      const preferred = left.filter(i => prefers(this.boxes[i], i));
      return preferred.length > 0 ? preferred : left;
    }, [...kin, ...holders]);
    return best.at(-1) ?? this.boxes.findIndex(box => box === subject);
  }

  /**
   * Returns a node's device, or nothing while none is chosen. A step has none of its own.
   * @param {Box} box
   */
  deviceOf(box) {
    return box.device || (this.placed && !box.step ? 'host' : '');
  }

  /**
   * Returns the nodes of the placed stage that a step covers.
   * @param {Step} step
   */
  nodesOf(step) {
    return step.nodes.flatMap(node => this.placed?.boxes[node] ?? []);
  }

  /**
   * Returns this plan's steps that run a box of an earlier stage.
   * @param {Stage} stage
   * @param {number} box
   */
  stepsOf(stage, box) {
    return stage.drawing === this.placed?.drawing
        ? this.boxes.flatMap(({step}, i) => step?.nodes.includes(box) ? [i] : [])
        : this.covering(stage.boxes[box].sources).filter(i => this.boxes[i].step);
  }

  /**
   * Returns the boxes of an earlier stage whose work these steps of this plan do.
   * @param {Stage} stage
   * @param {number[]} steps
   */
  runBy(stage, steps) {
    const boxes = stage.drawing === this.placed?.drawing
        ? new Set(steps.flatMap(i => this.boxes[i].step?.nodes ?? []))
        : stage.covering(steps.flatMap(i => this.boxes[i].sources));
    return [...boxes].filter(box => worksInEachCall(stage.boxes[box]));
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
}

/**
 * @param {Remark} remark
 * @returns {Subject}
 */
function subjectOf(remark) {
  return {name: remark.node, values: [], sources: remark.sources};
}

/** @param {Box} box */
function worksInEachCall({work, once}) {
  return work && !once;
}

/** @param {Time} time */
function describeTime({millis, share}) {
  return `${millis.toFixed(3)} ms, ${(100 * share).toFixed(1)}%`;
}
