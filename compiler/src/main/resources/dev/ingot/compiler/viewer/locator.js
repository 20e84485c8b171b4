// @ts-check
// Shows where the selection is when the drawing cannot: a ring from afar, and a count of what is off screen.

/** Pixels between the selected box and its ring. */
const RING_MARGIN = 12;

class Locator {
  ring = byId('ring');
  notice = byId('off-screen');
  /** @type {Frame | undefined} */
  selected;
  /** @type {Frame[]} */
  related = [];

  /** @param {Camera} camera */
  constructor(camera) {
    this.camera = camera;
    this.notice.addEventListener('click', () => camera.enclose(this.related, 0));
  }

  /**
   * @param {Frame | undefined} selected
   * @param {Frame[]} related all boxes that stand for what was selected at another stage
   */
  track(selected, related) {
    this.selected = selected;
    this.related = related;
    this.follow();
  }

  follow() {
    const {camera, selected, related} = this;
    this.ring.hidden = !selected || camera.scale >= LEGIBLE_SCALE;
    if (selected) position(this.ring, grow(camera.frameOnScreen(selected), RING_MARGIN));
    const unseen = related.filter(frame => !camera.shows(frame)).length;
    this.notice.hidden = related.length < 2 || unseen === 0;
    this.notice.textContent = `Off screen: ${unseen} of ${related.length} related nodes. Show all`;
  }
}
