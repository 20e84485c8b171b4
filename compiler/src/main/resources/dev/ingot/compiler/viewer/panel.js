// @ts-check
// The side panel: an overview of the stage, search results, or the details of one node.

/** A list grows by this many items at a time. */
const BATCH = 50;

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
    const before = stages[stage.index - 1];
    const change = before ? `, from ${stages[0].work.length} ${stages[0].name}` : '';
    this.show(
        element('h2', '', count(stage.work.length, 'node') + change),
        element('div', 'counts', ...this.opCounts()),
        element('p', '', 'Inputs, constants and views are not counted.',
            before?.drawing === stage.drawing ? ` This stage is the same as ${before.name}.` : ''),
        section('Notices', page.notices, notice => element('p', '', notice)),
        facts('Short for', page.abbreviations.map(({brief, symbol}) => [brief, code(symbol)])),
        section('Slowest first', stage.drawing.heat.toSorted((a, b) => b.share - a.share).slice(0, 10),
            heat => this.link(heat.box, describeHeat(heat))),
        section('Near misses', stage.misses, remark => this.remark(remark)),
        facts('Getting around', HELP),
        this.byRule(applied));
  }

  /**
   * @param {Hit[]} hits
   * @param {number[]} gone matching sources that have no box
   */
  results(hits, gone) {
    this.show(
        element('h2', '', hits.length + gone.length === 0 ? 'Nothing matches' : 'Search'),
        section('Matches', hits, ({box, via}) => this.link(box, via ? `covers ${via.op} ${via.node}` : undefined)),
        section('Not in this stage', gone, source => this.source(source)));
  }

  /** @param {number} index */
  details(index) {
    const {stage} = this.app;
    const box = stage.boxes[index];
    const remarks = stage.remarksOn(box.sources);
    this.show(
        this.back(),
        element('h2', '', box.name),
        facts('', [
          ['Op', code(box.ops.join(' |> '))],
          ['Value', code(box.value + (box.output ? ' (output)' : ''))],
          ['Type', code(box.type)],
          ['Device', code(box.device + (box.once ? ', once at load' : ''))],
        ]),
        box.statement ? element('pre', '', box.statement) : '',
        section('Near misses', remarks.filter(remark => remark.outcome === 'rejected'), remark => this.remark(remark)),
        section('Source nodes', box.sources, source => this.source(source)),
        section('Reads', box.operands, operand => this.operand(operand)),
        section('Read by', stage.readers(index), reader => this.link(reader)),
        section('Rewrites', remarks.filter(remark => remark.outcome === 'applied'), remark => this.remark(remark)));
  }

  /** @param {Subject} subject something that has no box at this stage */
  absent({name, sources}) {
    const {page, stage} = this.app;
    const folded = sources.some(source => page.folded.includes(source));
    this.show(
        this.back(),
        element('h2', '', name),
        element('p', '', folded
            ? 'It never runs: it was worked out at import, or no output needs it.'
            : `No node of the ${stage.name} graph stands for it.`),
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

  opCounts() {
    /** @type {Map<string, {kind: string, total: number}>} */
    const ops = new Map();
    for (const {face: {kind, ops: [op]}} of this.app.stage.work) {
      ops.set(op, {kind, total: (ops.get(op)?.total ?? 0) + 1});
    }
    return [...ops]
        .sort(([, a], [, b]) => b.total - a.total)
        .map(([op, {kind, total}]) => button(kind, () => this.app.search(op), `${total} ${op}`));
  }

  /**
   * @param {number} index
   * @param {string} [caption]
   */
  link(index, caption) {
    const box = this.app.stage.boxes[index];
    return button('item', () => this.app.choose(box), code(box.name), small(caption ?? box.ops.join(' |> ')));
  }

  /** @param {Operand} operand */
  operand({value, type, box}) {
    return box === NONE
        ? element('div', 'item', code(value), small(`constant ${type}`))
        : button('item', () => this.app.choose(this.app.stage.boxes[box]), code(value), small(type));
  }

  /** @param {number} index */
  source(index) {
    const {node, value, op, place} = this.app.page.sources[index];
    const subject = {name: node, value, sources: [index]};
    return button('item', () => this.app.choose(subject, 0), code(node), small(place ? `${op} · ${place}` : op));
  }

  /** @param {Remark} remark */
  remark(remark) {
    const {stage, outcome, number, rule, place, reason} = remark;
    // Reasons put names between backquotes, which stay, because a name may hold one too.
    const words = reason.split(/(`[^`]*`)/).map((part, i) => i % 2 ? code(part) : part);
    const caption = [this.app.page.stages[stage].name + (number ? ` #${number}` : ''), rule, place].join(' · ');
    return button(`item ${outcome}`, () => this.app.choose(subjectOf(remark)), ...words, small(caption));
  }
}

/**
 * Returns a titled list, or nothing if it is empty.
 * @template T
 * @param {string} title
 * @param {T[]} items
 * @param {(item: T) => HTMLElement} draw
 */
function section(title, items, draw) {
  if (items.length === 0) return '';
  return element('section', '', element('h3', '', `${title} (${items.length})`), list(items, draw));
}

/**
 * @template T
 * @param {T[]} items
 * @param {(item: T) => HTMLElement} draw
 */
function list(items, draw) {
  let shown = 0;
  const more = button('item more', grow);
  const made = element('div', '', more);
  function grow() {
    more.before(...items.slice(shown, shown + BATCH).map(item => draw(item)));
    shown += BATCH;
    if (shown < items.length) more.textContent = `Show more (${items.length - shown} left)`;
    else more.remove();
  }
  grow();
  return made;
}

/**
 * @param {string} title
 * @param {(Node | string)[][]} pairs
 */
function facts(title, pairs) {
  if (pairs.length === 0) return '';
  const rows = pairs.flatMap(([term, value]) => [element('dt', '', term), element('dd', '', value)]);
  return element('section', '', title ? element('h3', '', title) : '', element('dl', '', ...rows));
}

/** @param {string} text */
function code(text) {
  return element('code', '', text);
}

/** @param {string} text */
function small(text) {
  return element('small', '', text);
}

/**
 * @param {number} total
 * @param {string} noun
 */
function count(total, noun) {
  return `${total} ${noun}${total === 1 ? '' : 's'}`;
}
