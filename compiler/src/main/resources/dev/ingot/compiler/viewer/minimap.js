// @ts-check
// The whole drawing squeezed into a strip, which also serves as a scroll bar.

const MARK = {width: 10, height: 3};
/** How many pixels a click may miss a mark by. */
const MARK_SLOP = 4;

class Minimap {
  strip = byId('minimap');
  picture = /** @type {HTMLCanvasElement} */ (byId('minimap-picture'));
  window = byId('minimap-window');
  /** @type {{box: number, frame: Frame}[]} */
  marks = [];

  /**
   * @param {Camera} camera
   * @param {(box: number) => void} picked told of a click on a box's mark
   */
  constructor(camera, picked) {
    this.camera = camera;
    this.strip.addEventListener('pointerdown', event => {
      const marked = this.markAt(this.pointOf(event));
      if (marked) return picked(marked.box);
      this.strip.setPointerCapture(event.pointerId);
      this.jump(event);
    });
    this.strip.addEventListener('pointermove', event => {
      if (this.strip.hasPointerCapture(event.pointerId)) this.jump(event);
    });
  }

  /** @returns {Point} pixels of the strip for each pixel of the world, across and down */
  get scale() {
    const {width, height} = this.camera.layout;
    return {x: this.strip.clientWidth / width, y: Math.min(0.15, this.strip.clientHeight / height)};
  }

  /**
   * @param {Stage} stage
   * @param {number[]} found the boxes to pick out
   */
  paint(stage, found) {
    const {picture, strip} = this;
    picture.width = strip.clientWidth * devicePixelRatio;
    picture.height = strip.clientHeight * devicePixelRatio;
    const pen = /** @type {CanvasRenderingContext2D} */ (picture.getContext('2d'));
    pen.scale(devicePixelRatio, devicePixelRatio);
    const frames = stage.drawing.layout.frames.map(frame => this.shrink(frame));
    pen.fillStyle = this.colour('--edge');
    pen.globalAlpha = 0.55;
    frames.forEach(({x, y, width, height}) => pen.fillRect(x, y, Math.max(1, width), Math.max(0.5, height)));
    pen.globalAlpha = 1;
    const lanes = [
      {boxes: stage.missed, x: strip.clientWidth - MARK.width, colour: '--miss'},
      {boxes: found, x: 0, colour: '--accent'},
    ];
    this.marks = lanes.flatMap(({boxes, x, colour}) => {
      const marks = boxes.filter(box => box !== NONE).map(box => ({box, frame: {...MARK, x, y: frames[box].y}}));
      pen.fillStyle = this.colour(colour);
      marks.forEach(({frame}) => pen.fillRect(frame.x, frame.y, frame.width, frame.height));
      return marks;
    });
  }

  /**
   * Finds the nearest mark within reach of a point of the strip.
   * @param {Point} point
   */
  markAt({x, y}) {
    const offset = (/** @type {Frame} */ frame) => Math.abs(centre(frame).y - y);
    return this.marks
        .filter(({frame}) => Math.abs(centre(frame).x - x) <= MARK.width / 2 + MARK_SLOP)
        .filter(({frame}) => offset(frame) <= MARK.height / 2 + MARK_SLOP)
        .sort((a, b) => offset(a.frame) - offset(b.frame))
        .at(0);
  }

  /** Frames what the camera sees. */
  follow() {
    const {view, layout} = this.camera;
    const [x, y] = [Math.max(0, view.x), Math.max(0, view.y)];
    const width = Math.min(layout.width, view.x + view.width) - x;
    const height = Math.min(layout.height, view.y + view.height) - y;
    position(this.window, this.shrink({x, y, width, height}));
  }

  /** @param {PointerEvent} event */
  jump(event) {
    const {camera, scale} = this;
    const point = this.pointOf(event);
    const fitsAcross = camera.view.width >= camera.layout.width;
    const x = fitsAcross ? camera.layout.width / 2 : point.x / scale.x;
    camera.pin({x, y: point.y / scale.y}, camera.middle);
    camera.settle();
  }

  /**
   * @param {PointerEvent} event
   * @returns {Point}
   */
  pointOf(event) {
    const {left, top} = this.picture.getBoundingClientRect();
    return {x: event.clientX - left, y: event.clientY - top};
  }

  /** @param {Frame} frame */
  shrink({x, y, width, height}) {
    const scale = this.scale;
    return {x: x * scale.x, y: y * scale.y, width: width * scale.x, height: height * scale.y};
  }

  /**
   * A canvas cannot read the theme's variables, so an element resolves them.
   * @param {string} variable
   */
  colour(variable) {
    this.picture.style.color = `var(${variable})`;
    return getComputedStyle(this.picture).color;
  }
}
