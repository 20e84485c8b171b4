// @ts-check
// The side panel: an overview of the stage, search results, or the details of one node or step.

/** How many steps the overview lists as the slowest. */
const SLOWEST = 10;

const HELP = [
  ['Pan', 'drag, wheel, arrows, Home, End'],
  ['Zoom', 'Ctrl + wheel, pinch, + − 0, F to fit'],
  ['Stage', '[ and ], or its number'],
  ['Search', '/, then Enter for the next match'],
  ['Near miss', 'M for the next'],
];

class Panel {
  root = byId('panel');

  /** @param {App} app */
  constructor(app) {
    this.app = app;
  }

  overview() {
    const {page, stage, stages} = this.app;
    const applied = stage.remarks.filter(remark =>
      remark.outcome === 'applied' && stages[remark.stage].drawing === stage.drawing);
    this.show(
        ...(stage.isPlan ? this.planSummary() : this.graphSummary()),
        section('Notices', page.notices, notice => element('p', '', notice)),
        facts('Short for', page.abbreviations.map(({brief, symbol}) => [brief, code(symbol)])),
        section('Slowest first', this.slowest(), step => this.link(step)),
        section('Slow fallbacks', stage.boxes.flatMap(({step}, i) => step?.slowFallback ? [i] : []), step => this.link(step)),
        section('Near misses', stage.misses, remark => this.remark(remark)),
        facts('Getting around', HELP),
        this.byRule(applied));
  }

  graphSummary() {
    const {stage, stages} = this.app;
    const before = stages[stage.index - 1];
    const change = before ? `, from ${stages[0].work.length} ${stages[0].name}` : '';
    return [
      element('h2', '', count(stage.work.length, 'node') + change),
      this.chips('op'),
      element('p', '', 'Inputs, constants and views are not counted.',
          before?.drawing === stage.drawing ? ` This stage is the same as ${before.name}.` : ''),
    ];
  }

  planSummary() {
    const {page: {target}, stage} = this.app;
    const times = stage.boxes.flatMap(box => box.step?.time ?? []);
    const total = times.reduce((sum, time) => sum + time.millis, 0);
    const reasons = this.chips('reason');
    return [
      element('h2', '', `${count(stage.work.length, 'step')} for ${count(stage.placed?.work.length ?? 0, 'node')}`),
      this.chips('op'),
      element('p', '', `Planned for ${target?.machine}.`, times.length > 0 ? ` The steps took ${total.toFixed(3)} ms in all.` : ''),
      facts('', target?.inputs.map(({name, type}) => [code(name), code(type)]) ?? []),
      reasons.hasChildNodes() ? element('section', '', element('h3', '', 'Steps with a reason on'), reasons) : '',
    ];
  }

  slowest() {
    return this.app.stage.boxes
        .flatMap(({step}, box) => step?.time ? [{box, millis: step.time.millis}] : [])
        .sort((a, b) => b.millis - a.millis)
        .slice(0, SLOWEST)
        .map(timed => timed.box);
  }

  /**
   * @param {Hit[]} hits
   * @param {number[]} gone matching sources that have no box
   */
  results(hits, gone) {
    this.show(
        element('h2', '', hits.length + gone.length === 0 ? 'Nothing matches' : 'Search'),
        section('Matches', hits, ({box, via}) => this.link(box, via)),
        section('Not in this stage', gone, source => this.source(source)));
  }

  /** @param {number} index */
  details(index) {
    const {stage, related} = this.app;
    const box = stage.boxes[index];
    const remarks = stage.remarksOn(box.sources);
    const shownMiss = stage.misses[this.app.missIndex];
    const otherMisses = remarks.filter(remark => remark.outcome === 'rejected' && remark !== shownMiss);
    const own = box.step ? this.stepFacts(box, box.step) : this.nodeFacts(box, index);
    this.show(
        this.back(),
        element('h2', '', box.name),
        ...(this.app.miss ? [this.missWalk(), ...own] : [...own, this.missWalk()]),
        related.length > 1 ? section('Related nodes', related, other => this.link(other)) : '',
        section(shownMiss ? 'Other near misses' : 'Near misses', otherMisses, remark => this.remark(remark)),
        section('Source nodes', box.sources, source => this.source(source)),
        section(box.step ? 'Comes after' : 'Reads', box.operands, operand => this.operand(operand)),
        section(box.step ? 'Comes before' : 'Read by', stage.readers(index), reader => this.link(reader)),
        section('Rewrites', remarks.filter(remark => remark.outcome === 'applied'), remark => this.remark(remark)));
  }

  /**
   * @param {Box} box
   * @param {number} index
   */
  nodeFacts(box, index) {
    const {stage, plan} = this.app;
    const steps = plan && stage !== plan ? plan.stepsOf(stage, index) : [];
    const device = stage.deviceOf(box);
    return [
      facts('', [
        ...this.timeFact(steps),
        ['Op', code(box.ops.join(' |> '))],
        ['Value', code(box.value + (box.output ? ' (output)' : ''))],
        ['Type', code(box.type)],
        ['Device', device ? code(device + (box.once ? ', once at load' : '')) : 'not chosen yet'],
      ]),
      box.statement ? element('pre', '', box.statement) : '',
      section('Planned steps', steps, step => this.link(step, undefined, plan)),
    ];
  }

  /**
   * @param {Box} box
   * @param {Step} step
   */
  stepFacts(box, step) {
    const {placed} = this.app.stage;
    return [
      facts('', [
        ...(step.time ? [['Time', describeTime(step.time)]] : []),
        ['Op', code(box.ops.join(' |> '))],
        ['Runs', code(step.implementation)],
        ['Writes', code(box.type)],
      ]),
      section('Covers', step.nodes, node => this.link(node, undefined, placed)),
      section('Reasons', step.reasons, ({topic, text}) => element('div', 'item reason', element('b', '', topic), ': ', ...prose(text))),
    ];
  }

  /**
   * Returns the time of the selected node, if the page has times. A step's time cannot be split
   * among its nodes, so this tells how many share it.
   * @param {number[]} steps those that run the node
   */
  timeFact(steps) {
    const {stage, plan, selected} = this.app;
    if (!plan?.boxes.some(box => box.step?.time)) return [];
    if (stage.boxes[selected].once) return [['Time', 'none, as it runs at load']];
    if (steps.length === 0) return [['Time', 'none, as no step runs it']];
    const total = steps
        .flatMap(step => plan.boxes[step].step?.time ?? [])
        .reduce((a, b) => ({millis: a.millis + b.millis, share: a.share + b.share}));
    const others = plan.runBy(stage, steps).filter(box => box !== selected).length;
    return [['Time', describeTime(total)
        + (steps.length > 1 ? `, in ${steps.length} steps` : '')
        + (others > 0 ? `, shared with ${count(others, 'other node')}` : '')]];
  }

  /** Returns the near miss that is shown, with its place among all and the way to its neighbours. */
  missWalk() {
    const {stage: {misses}, missIndex} = this.app;
    if (missIndex === NONE) return '';
    return element('section', 'walk',
        element('h3', '', `Near miss ${missIndex + 1} of ${misses.length}`),
        button('previous', () => this.app.cycleMisses(true), 'Previous'),
        button('next', () => this.app.cycleMisses(false), 'Next'),
        this.remark(misses[missIndex]));
  }

  /** @param {Subject} subject something that has no box at this stage */
  absent({name, sources}) {
    const {page, stage} = this.app;
    const folded = sources.some(source => page.folded.includes(source));
    this.show(
        this.back(),
        element('h2', '', name),
        this.missWalk(),
        element('p', '', folded
            ? 'It never runs: it was worked out at import, or no output needs it.'
            : `Nothing in the ${stage.name} stage stands for it.`),
        section('Source nodes', sources, source => this.source(source)),
        section('Remarks', stage.remarksOn(sources), remark => this.remark(remark)));
  }

  /** @param {(Node | string)[]} parts */
  show(...parts) {
    this.root.replaceChildren(...parts);
    this.root.scrollTop = 0;
  }

  back() {
    const {query, hits, selected} = this.app;
    const rank = hits.findIndex(hit => hit.box === selected) + 1;
    const results = rank ? `← Match ${rank} of ${hits.length}` : '← Matches';
    return button('back', () => this.app.choose(undefined), query ? results : '← Overview');
  }

  /** @param {Remark[]} applied */
  byRule(applied) {
    if (applied.length === 0) return '';
    const groups = [...new Set(applied.map(remark => remark.rule))].map(rule => {
      const uses = applied.filter(remark => remark.rule === rule);
      return element('details', '',
          element('summary', '', code(rule), small(` × ${uses.length}`)),
          list(uses, remark => this.remark(remark)));
    });
    return element('section', '', element('h3', '', `Rewrites that made this graph (${applied.length})`), ...groups);
  }

  /**
   * Returns a button for each word of a filter, which finds just the boxes that it counts.
   * @param {keyof typeof FILTERS} filter
   */
  chips(filter) {
    const uses = this.app.stage.boxes.flatMap(box => FILTERS[filter](box).map(word => ({word, box})));
    const chips = [...Map.groupBy(uses, use => use.word)]
        .sort(([, a], [, b]) => b.length - a.length)
        .map(([word, {0: {box}, length}]) =>
          button(filter === 'op' ? box.face.kind : 'given', () => this.app.search(`${filter}:${word}`), `${length} ${word}`));
    return element('div', 'counts', ...chips);
  }

  /**
   * Returns a button that goes to a box. That of a step lists its time and all nodes that it runs.
   * @param {number} index
   * @param {string} [caption]
   * @param {Stage} stage the one that has the box
   */
  link(index, caption, stage = this.app.stage) {
    const box = stage.boxes[index];
    const {step} = box;
    const ops = box.ops.join(' |> ');
    const lines = step
        ? [
          code(`${box.name}: ${ops}`),
          small([step.time && describeTime(step.time), caption ?? step.implementation].filter(part => part).join(' · ')),
          ...stage.nodesOf(step).filter(worksInEachCall).map(node => small(node.name)),
        ]
        : [code(box.name), small(caption ?? (box.device ? `${ops} · ${box.device}` : ops))];
    return button('item', () => this.app.choose(box, stage.index), ...lines);
  }

  /** @param {Operand} operand */
  operand({value, type, box}) {
    return box === NONE
        ? element('div', 'item', code(value), small(`constant ${type}`))
        : this.link(box, type);
  }

  /** @param {number} index */
  source(index) {
    const {node, value, op, place} = this.app.page.sources[index];
    const subject = {name: node, values: [value], sources: [index]};
    return button('item', () => this.app.choose(subject, 0), code(node), small(place ? `${op} · ${place}` : op));
  }

  /** @param {Remark} remark */
  remark(remark) {
    const {stage, outcome, number, rule, place, reason} = remark;
    const caption = [this.app.page.stages[stage].name + (number ? ` #${number}` : ''), rule, place].join(' · ');
    return button(`item ${outcome}`, () => this.app.chooseRemark(remark), ...prose(reason), small(caption));
  }
}
