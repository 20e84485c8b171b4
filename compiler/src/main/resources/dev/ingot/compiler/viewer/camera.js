// @ts-check
// Pan and zoom.

const MAX_SCALE = 3;
/** Text is comfortable from this scale up. */
const LEGIBLE_SCALE = 0.75;
/** Text can still be made out at this scale. */
const READABLE_SCALE = 0.45;
/** Text is left out below this scale. */
const FAR_SCALE = 0.3;
/** How many pixels a press may move and still be a click. */
const CLICK_SLOP = 4;
/** How many pixels of the drawing stay in view, so that it cannot be lost. */
const KEPT_IN_VIEW = 80;
/** Pixels between the edge of the viewport and boxes that are brought into view together. */
const VIEW_MARGIN = 24;

/** Shows the world's point p at `p * scale + (x, y)` in the viewport. */
class Camera {
  x = 0;
  y = 0;
  scale = 1;
  /** @type {Layout} */
  layout = {width: 1, height: 1, frames: [], edges: []};

  /**
   * @param {HTMLElement} viewport
   * @param {HTMLElement} world
   * @param {{moved: () => void, clicked: (target: Element) => void}} listener
   */
  constructor(viewport, world, listener) {
    this.viewport = viewport;
    this.world = world;
    this.listener = listener;
    /** The viewport's size when it was last measured. */
    this.size = {width: viewport.clientWidth, height: viewport.clientHeight};
    viewport.addEventListener('wheel', event => this.wheel(event), {passive: false});
    viewport.addEventListener('pointerdown', event => this.drag(event));
  }

  /** @returns {Frame} the part of the world that is in view */
  get view() {
    const {x, y, scale, size} = this;
    return {x: -x / scale, y: -y / scale, width: size.width / scale, height: size.height / scale};
  }

  /** @returns {Point} */
  get middle() {
    return {x: this.size.width / 2, y: this.size.height / 2};
  }

  get fittingScale() {
    const {size, layout} = this;
    return Math.min(1.25, size.width / layout.width, size.height / layout.height);
  }

  get showsAll() {
    return this.layout.frames.every(frame => this.shows(frame));
  }

  /**
   * Adapts to a new size of the viewport, so that what was in view stays there.
   * @param {Frame | undefined} selected
   */
  resize(selected) {
    const showedAll = this.showsAll;
    const kept = selected && this.shows(selected) ? selected : undefined;
    const before = this.size;
    this.size = {width: this.viewport.clientWidth, height: this.viewport.clientHeight};
    this.pan((this.size.width - before.width) / 2, 0);
    if (showedAll && !this.showsAll) this.fit();
    else if (kept) this.enclose([kept], 0);
    else this.settle();
  }

  /** Moves to the nearest box, if none is in view. */
  settle() {
    if (this.layout.frames.some(frame => this.shows(frame))) return;
    this.pin(centre(this.layout.frames[this.nearestFirst()[0]]), this.middle);
  }

  /** Returns the boxes by their distance from the middle of the view. */
  nearestFirst() {
    const middle = centre(this.view);
    const distances = this.layout.frames.map(centre).map(({x, y}) => Math.hypot(x - middle.x, y - middle.y));
    return [...distances.keys()].sort((a, b) => distances[a] - distances[b]);
  }

  /**
   * Brings boxes into view together, zooming out if need be, unless that would go below a scale.
   * @param {Frame[]} frames
   * @param {number} leastScale
   */
  enclose(frames, leastScale) {
    if (frames.every(frame => this.shows(frame))) return;
    const all = frames.reduce(union);
    const {width, height} = grow({...this.size, x: 0, y: 0}, -VIEW_MARGIN);
    const scale = Math.min(this.scale, width / all.width, height / all.height);
    if (scale < Math.min(leastScale, this.scale)) return;
    this.scale = scale;
    this.pin(centre(all), this.middle);
  }

  /**
   * Shows everything if that is legible, and else the top of the drawing.
   * @param {Frame} first the box to start from
   */
  open(first) {
    if (this.fittingScale >= LEGIBLE_SCALE) return this.fit();
    const across = this.size.width / this.layout.width;
    this.scale = across >= LEGIBLE_SCALE ? Math.min(1, across) : 1;
    const x = across >= this.scale ? this.layout.width / 2 : centre(first).x;
    this.pin({x, y: first.y}, {x: this.middle.x, y: 24});
  }

  fit() {
    this.scale = this.fittingScale;
    this.pin(centre({...this.layout, x: 0, y: 0}), this.middle);
  }

  /**
   * Brings a box into view at a legible size, and does nothing if it is so already.
   * @param {Frame} frame
   */
  reveal(frame) {
    if (this.scale < LEGIBLE_SCALE) this.scale = 1;
    else if (this.shows(frame)) return;
    this.pin(centre(frame), this.middle);
  }

  /** @param {Frame} frame */
  shows({x, y, width, height}) {
    const view = this.view;
    return x >= view.x && y >= view.y && x + width <= view.x + view.width && y + height <= view.y + view.height;
  }

  /** @param {Point} point */
  toScreen({x, y}) {
    return {x: x * this.scale + this.x, y: y * this.scale + this.y};
  }

  /**
   * @param {Frame} frame
   * @returns {Frame}
   */
  frameOnScreen(frame) {
    return {...this.toScreen(frame), width: frame.width * this.scale, height: frame.height * this.scale};
  }

  /**
   * Moves so that a point of the world is at a point of the viewport.
   * @param {Point} point
   * @param {Point} screen
   */
  pin(point, screen) {
    const now = this.toScreen(point);
    this.pan(screen.x - now.x, screen.y - now.y);
  }

  /**
   * @param {number} factor
   * @param {Point} screen the point that stays still
   */
  zoom(factor, screen = this.middle) {
    const point = {x: (screen.x - this.x) / this.scale, y: (screen.y - this.y) / this.scale};
    this.scale = clamp(this.scale * factor, Math.min(FAR_SCALE, this.fittingScale), MAX_SCALE);
    this.pin(point, screen);
  }

  /**
   * @param {number} dx
   * @param {number} dy
   */
  pan(dx, dy) {
    const {scale, layout, size, world} = this;
    this.x = clamp(this.x + dx, KEPT_IN_VIEW - layout.width * scale, size.width - KEPT_IN_VIEW);
    this.y = clamp(this.y + dy, KEPT_IN_VIEW - layout.height * scale, size.height - KEPT_IN_VIEW);
    world.style.transform = `translate(${Math.round(this.x)}px, ${Math.round(this.y)}px) scale(${scale})`;
    world.classList.toggle('far', scale < FAR_SCALE);
    this.listener.moved();
  }

  /**
   * Goes down or up, and sideways too if the network would otherwise wander out of view.
   * @param {number} down
   */
  scroll(down) {
    this.pan(0, -down);
    const {x, y, width, height} = this.view;
    const level = this.layout.frames.filter(frame => frame.y < y + height && frame.y + frame.height > y);
    if (level.length === 0) return;
    const shift = level
        .map(frame => clamp(frame.x, x, x + width - frame.width) - frame.x)
        .reduce((least, next) => Math.abs(next) < Math.abs(least) ? next : least);
    this.pan(shift * this.scale, 0);
  }

  /**
   * Networks are tall, so the wheel scrolls. With Ctrl, which a pinch also sends, it zooms.
   * @param {WheelEvent} event
   */
  wheel(event) {
    event.preventDefault();
    const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 32;
    const [dx, dy] = [event.deltaX * unit, event.deltaY * unit];
    if (event.ctrlKey || event.metaKey) {
      const {left, top} = this.viewport.getBoundingClientRect();
      this.zoom(Math.exp(-clamp(dy, -25, 25) / 100), {x: event.clientX - left, y: event.clientY - top});
    } else if (event.shiftKey) {
      this.pan(-(dx || dy), 0);
    } else {
      this.pan(-dx, 0);
      if (Math.abs(dy) > Math.abs(dx)) this.scroll(dy);
    }
  }

  /** @param {PointerEvent} press */
  drag(press) {
    if (press.button !== 0 || !press.isPrimary) return;
    const target = /** @type {Element} */ (press.target);
    const ended = new AbortController();
    const options = {signal: ended.signal};
    let last = press;
    this.viewport.setPointerCapture(press.pointerId);
    this.viewport.addEventListener('pointermove', move => {
      const [dx, dy] = [move.clientX - last.clientX, move.clientY - last.clientY];
      if (!move.isPrimary || (last === press && Math.hypot(dx, dy) < CLICK_SLOP)) return;
      last = move;
      this.pan(dx, dy);
    }, options);
    this.viewport.addEventListener('pointerup', () => {
      ended.abort();
      if (last === press) this.listener.clicked(target);
    }, options);
    this.viewport.addEventListener('pointercancel', () => ended.abort(), options);
  }
}

/** @param {Frame} frame */
function centre({x, y, width, height}) {
  return {x: x + width / 2, y: y + height / 2};
}

/**
 * @param {Frame} frame
 * @param {number} margin
 * @returns {Frame}
 */
function grow({x, y, width, height}, margin) {
  return {x: x - margin, y: y - margin, width: width + 2 * margin, height: height + 2 * margin};
}

/**
 * Returns the smallest frame around both.
 * @param {Frame} a
 * @param {Frame} b
 * @returns {Frame}
 */
function union(a, b) {
  const [x, y] = [Math.min(a.x, b.x), Math.min(a.y, b.y)];
  return {x, y, width: Math.max(a.x + a.width, b.x + b.width) - x, height: Math.max(a.y + a.height, b.y + b.height) - y};
}

/**
 * @param {number} value
 * @param {number} least
 * @param {number} most
 */
function clamp(value, least, most) {
  return Math.max(least, Math.min(most, value));
}
