// @ts-check
// The whole drawing squeezed into a strip, which also serves as a scroll bar.

class Minimap {
  strip = byId('minimap');
  picture = /** @type {HTMLCanvasElement} */ (byId('minimap-picture'));
  window = byId('minimap-window');

  /** @param {Camera} camera */
  constructor(camera) {
    this.camera = camera;
    this.strip.addEventListener('pointerdown', event => {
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
    pen.fillStyle = this.colour('--miss');
    frames.forEach(({y}, i) => stage.missed.has(i) && pen.fillRect(strip.clientWidth - 10, y, 10, 3));
    pen.fillStyle = this.colour('--accent');
    found.forEach(i => pen.fillRect(0, frames[i].y, 10, 3));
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
    const {left, top} = this.strip.getBoundingClientRect();
    const fitsAcross = camera.view.width >= camera.layout.width;
    const x = fitsAcross ? camera.layout.width / 2 : (event.clientX - left) / scale.x;
    camera.pin({x, y: (event.clientY - top) / scale.y}, camera.middle);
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
