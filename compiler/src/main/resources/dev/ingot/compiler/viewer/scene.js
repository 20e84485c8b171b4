// @ts-check
// Boxes and edges.

const CORNER_RADIUS = 8;
const STUB_LENGTH = 16;

/** The elements of one drawing. */
class Scene {
  /** @param {Drawing} drawing */
  constructor({boxes, layout}) {
    this.edges = layout.edges;
    this.boxes = boxes.map((box, i) => drawBox(box, layout.frames[i]));
    const hottest = boxes.reduce((most, {step}) => Math.max(most, step?.time?.share ?? 0), Number.MIN_VALUE);
    boxes.forEach(({step}, i) => {
      if (!step?.time) return;
      this.boxes[i].classList.add('timed');
      this.boxes[i].style.setProperty('--heat', `${Math.round(100 * step.time.share / hottest)}%`);
      this.boxes[i].append(element('span', 'time', describeTime(step.time)));
    });
    this.lit = svgElement('g');
    const lines = svgElement('svg');
    for (const edge of this.edges) lines.append(drawEdge(edge, false));
    lines.append(this.lit);
    this.root = element('div', '', lines);
    for (const box of this.boxes) this.root.append(box);
  }

  /** @param {Element} target */
  boxAt(target) {
    return this.boxes.findIndex(box => box.contains(target));
  }

  /**
   * Gives a class to these boxes and to no others.
   * @param {string} name
   * @param {Iterable<number>} boxes
   */
  mark(name, boxes) {
    const marked = new Set(boxes);
    this.boxes.forEach((box, i) => box.classList.toggle(name, marked.has(i)));
  }

  /** @param {number} box */
  select(box) {
    this.mark('selected', [box]);
    this.lit.replaceChildren();
    for (const edge of this.edges) {
      if (edge.from === box || edge.to === box) this.lit.append(drawEdge(edge, true));
    }
  }
}

/**
 * @param {Box} box
 * @param {Frame} frame
 */
function drawBox({name, face}, frame) {
  const small = face.rows.length === 0 && !face.implementation;
  const type = element('span', 'type', element('bdi', '', face.type));
  const head = element('div', 'head',
      ...face.ops.map((op, i) => element('span', i === 0 ? 'op' : 'post-op', op)),
      ...(small ? [type] : []),
      ...face.tags.map(tag => element('span', 'tag', tag)));
  const made = element('div', `box ${face.kind}${small ? ' small' : ''}`, head);
  if (!small) {
    const rows = face.rows.flatMap(row => [
      element('span', 'source-op', row.op),
      element('span', 'name', element('bdi', '', row.name)),
    ]);
    const implementation = face.implementation ? element('span', 'implementation', face.implementation) : '';
    made.append(element('div', 'body', ...rows, implementation, type));
  }
  made.title = name;
  position(made, frame);
  return made;
}

/**
 * An edge without a route is a stub at each end, and whole only while it is lit.
 * @param {Edge} edge
 * @param {boolean} lit
 */
function drawEdge({routed, points}, lit) {
  const [start, end] = [points[0], points[points.length - 1]];
  const stubs = `M${start.x} ${start.y}l${STUB_LENGTH} ${STUB_LENGTH}${lit ? 'L' : 'M'}${end.x} ${end.y - STUB_LENGTH}V${end.y}`;
  const arrow = `M${end.x - 4} ${end.y - 7}l4 5l4 -5`;
  const path = svgElement('path');
  path.setAttribute('class', `edge${lit ? ' lit' : ''}${routed ? '' : ' unrouted'}`);
  path.setAttribute('d', (routed ? roundedPath(points) : stubs) + arrow);
  return path;
}

/** @param {Point[]} points */
function roundedPath(points) {
  return points.map((point, i) => {
    const here = `${point.x} ${point.y}`;
    if (i === 0) return `M${here}`;
    if (i === points.length - 1) return `L${here}`;
    return `L${towards(point, points[i - 1])}Q${here} ${towards(point, points[i + 1])}`;
  }).join('');
}

/**
 * Returns where the rounding of a corner meets the line to its neighbour.
 * @param {Point} corner
 * @param {Point} neighbour
 */
function towards(corner, neighbour) {
  const [dx, dy] = [neighbour.x - corner.x, neighbour.y - corner.y];
  const part = Math.min(0.5, CORNER_RADIUS / Math.hypot(dx, dy));
  return `${corner.x + dx * part} ${corner.y + dy * part}`;
}
