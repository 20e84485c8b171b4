// @ts-check
// What the user has chosen, and the controls that change it.

const ZOOM_STEP = 1.25;
const PAN_STEP = 80;

class App {
  /** @type {Subject | undefined} It outlives a change of stage, so stepping back returns to it. */
  subject;
  /** The box that stands for the subject at this stage. */
  selected = NONE;
  /** @type {number[]} All boxes that stand for the subject, if it was chosen in another drawing. */
  related = [];
  /** @type {Drawing | undefined} Where the subject was chosen. */
  chosenIn;
  /** @type {Remark | undefined} The near miss that the subject was chosen for. */
  miss;
  /** @type {{from: number, to: number} | undefined} The zoom that showed the related boxes, to be undone. */
  zoomedOut;
  query = '';
  /** @type {Hit[]} */
  hits = [];
  /** @type {Map<Drawing, Scene>} Each is made when it is first shown. */
  scenes = new Map();

  world = byId('world');
  searchField = /** @type {HTMLInputElement} */ (byId('search'));
  /** @type {Camera} */
  camera = new Camera(byId('viewport'), this.world, {
    moved: () => [this.minimap, this.locator].forEach(follower => follower.follow()),
    clicked: target => this.select(this.stage.boxes[this.scene.boxAt(target)]),
  });
  minimap = new Minimap(this.camera, box => this.choose(this.stage.boxes[box]));
  locator = new Locator(this.camera);
  panel = new Panel(this);

  /** @param {Page} page */
  constructor(page) {
    this.page = page;
    /** @type {Stage[]} */
    this.stages = [];
    page.stages.forEach(() => this.stages.push(new Stage(page, this.stages)));
    this.plan = this.stages.find(stage => stage.isPlan);
    this.stage = this.stages[this.stages.length - 1];
    this.tabs = this.stages.map(stage =>
      button('', () => this.step(stage.index), stage.name, small(String(stage.work.length))));
    byId('stages').append(...this.tabs);
    byId('title').textContent = page.title;
    document.title = `${page.title} · Ingot`;
    this.mount();
    this.resize();
    this.home();
  }

  get scene() {
    const scene = this.scenes.get(this.stage.drawing) ?? new Scene(this.stage.drawing);
    this.scenes.set(this.stage.drawing, scene);
    return scene;
  }

  get frames() {
    return this.stage.drawing.layout.frames;
  }

  /** Puts the current stage on the page. */
  mount() {
    this.camera.layout = this.stage.drawing.layout;
    this.tabs.forEach((tab, i) => tab.setAttribute('aria-pressed', String(i === this.stage.index)));
    if (!this.scene.root.isConnected) this.world.replaceChildren(this.scene.root);
    this.scene.mark('missed', this.stage.missed);
    this.refresh();
  }

  /** Makes the marks and the panel agree with the subject and the query. */
  refresh() {
    const {stage, scene, subject, query, panel} = this;
    this.selected = subject ? stage.locate(subject) : NONE;
    this.hits = query ? search(stage, query) : [];
    scene.select(this.selected);
    this.related = subject && stage.drawing !== this.chosenIn ? stage.covering(subject.sources) : [];
    scene.mark('kin', this.related);
    this.locator.track(this.frames[this.selected], this.related.map(box => this.frames[box]));
    scene.mark('match', this.hits.map(hit => hit.box));
    this.world.classList.toggle('searching', query !== '');
    this.paintMinimap();
    if (this.selected !== NONE) panel.details(this.selected);
    else if (subject) panel.absent(subject);
    else if (query) panel.results(this.hits, searchGone(stage, query));
    else panel.overview();
  }

  resize() {
    this.camera.resize(this.frames[this.selected]);
    this.paintMinimap();
  }

  paintMinimap() {
    const found = [...this.hits.map(hit => hit.box), ...this.related, this.selected];
    this.minimap.paint(this.stage, found);
    this.minimap.follow();
  }

  /**
   * Goes to another stage. The selected box, or else the one in the middle, keeps its place, unless
   * the view must move to show all boxes that stand for the subject.
   * @param {number} index
   */
  step(index) {
    const {camera, stage: before} = this;
    const next = this.stages[index];
    if (!next || next === before) return;
    const showedAll = camera.showsAll;
    const anchor = this.selected !== NONE ? this.selected : this.nearestSurvivor(next);
    const from = this.frames[anchor];
    const screen = from && camera.shows(from) ? camera.toScreen(centre(from)) : camera.middle;
    this.stage = next;
    this.mount();
    if (next.drawing === before.drawing) return;
    const to = this.frames[this.selected] ?? this.frames[from ? next.locate(before.boxes[anchor]) : NONE];
    if (this.zoomedOut?.to === camera.scale) camera.scale = this.zoomedOut.from;
    if (showedAll && camera.fittingScale >= Math.min(LEGIBLE_SCALE, camera.scale / 4)) {
      camera.fit();
    } else if (to) {
      camera.pin(centre(to), screen);
      if (!camera.shows(to)) camera.pin(centre(to), camera.middle);
    } else {
      camera.pan(0, 0);
      camera.settle();
    }
    const scale = camera.scale;
    camera.enclose(this.related.map(box => this.frames[box]), READABLE_SCALE);
    this.zoomedOut = {from: scale, to: camera.scale};
  }

  /**
   * Finds the box nearest to the middle of the view that another stage has too.
   * @param {Stage} other
   */
  nearestSurvivor(other) {
    return this.camera.nearestFirst().find(box => other.locate(this.stage.boxes[box]) !== NONE) ?? NONE;
  }

  /**
   * @param {Subject | undefined} subject
   * @param {Remark} [miss]
   * @param {Stage} stage the one that the subject belongs to
   */
  select(subject, miss, stage = this.stage) {
    this.subject = subject;
    this.chosenIn = stage.drawing;
    this.miss = miss;
    this.refresh();
  }

  /**
   * Selects something and brings it into view.
   * @param {Subject | undefined} subject
   * @param {number} stage where to show it
   */
  choose(subject, stage = this.stage.index) {
    this.select(subject, undefined, this.stages[stage]);
    this.step(stage);
    this.reveal();
  }

  /** @param {Remark} remark */
  chooseRemark(remark) {
    this.select(subjectOf(remark), remark);
    this.reveal();
  }

  reveal() {
    if (this.selected !== NONE) this.camera.reveal(this.frames[this.selected]);
  }

  /** Which of this stage's near misses is shown: the chosen one, else the selected box's first, else NONE. */
  get missIndex() {
    const {stage, miss, selected} = this;
    if (miss && stage.misses.includes(miss)) return stage.misses.indexOf(miss);
    return selected === NONE ? NONE : stage.missed.indexOf(selected);
  }

  /**
   * Chooses the near miss after or before the one that is shown.
   * @param {boolean} backwards
   */
  cycleMisses(backwards) {
    const miss = neighbour(this.stage.misses, this.stage.misses[this.missIndex], backwards);
    if (miss) this.chooseRemark(miss);
  }

  /**
   * Chooses the match after or before the selected one.
   * @param {boolean} backwards
   */
  cycleHits(backwards) {
    const box = neighbour(this.hits.map(hit => hit.box), this.selected, backwards);
    if (box !== undefined) this.choose(this.stage.boxes[box]);
  }

  /** @param {string} text */
  search(text) {
    if (this.searchField.value !== text) this.searchField.value = text;
    this.query = text.trim();
    this.select(undefined);
  }

  home() {
    this.camera.open(this.frames.reduce((top, frame) => frame.y < top.y ? frame : top));
  }

  end() {
    const last = this.frames.reduce((bottom, frame) => frame.y > bottom.y ? frame : bottom);
    this.camera.pin(centre(last), this.camera.middle);
  }

  toggleTheme() {
    const settings = document.documentElement.dataset;
    const dark = settings.theme ? settings.theme === 'dark' : SYSTEM_IS_DARK.matches;
    settings.theme = dark ? 'light' : 'dark';
    this.paintMinimap();
  }
}

/**
 * Returns the item after or before another, round the ends, or the first or last if that is none of them.
 * @template T
 * @param {T[]} items
 * @param {T} current
 * @param {boolean} backwards
 */
function neighbour(items, current, backwards) {
  const order = backwards ? items.toReversed() : items;
  return order.at((order.indexOf(current) + 1) % order.length);
}

const SYSTEM_IS_DARK = matchMedia('(prefers-color-scheme: dark)');

/**
 * @param {App} app
 * @returns {Map<string, () => void>}
 */
function shortcuts(app) {
  const {camera} = app;
  const keys = new Map(Object.entries({
    'ArrowLeft': () => camera.pan(PAN_STEP, 0),
    'ArrowRight': () => camera.pan(-PAN_STEP, 0),
    'ArrowUp': () => camera.scroll(-PAN_STEP),
    'ArrowDown': () => camera.scroll(PAN_STEP),
    'PageUp': () => camera.scroll(PAN_STEP - 2 * camera.middle.y),
    'PageDown': () => camera.scroll(2 * camera.middle.y - PAN_STEP),
    'Home': () => app.home(),
    'End': () => app.end(),
    '+': () => camera.zoom(ZOOM_STEP),
    '=': () => camera.zoom(ZOOM_STEP),
    '-': () => camera.zoom(1 / ZOOM_STEP),
    '0': () => camera.zoom(1 / camera.scale),
    'f': () => camera.fit(),
    '[': () => app.step(app.stage.index - 1),
    ']': () => app.step(app.stage.index + 1),
    '/': () => app.searchField.focus(),
    'm': () => app.cycleMisses(false),
    'M': () => app.cycleMisses(true),
    't': () => app.toggleTheme(),
    'Escape': () => app.subject ? app.select(undefined) : app.search(''),
  }));
  app.stages.forEach((_, i) => keys.set(String(i + 1), () => app.step(i)));
  return keys;
}

/** @param {App} app */
function listen(app) {
  const {camera, searchField} = app;
  byId('zoom-in').addEventListener('click', () => camera.zoom(ZOOM_STEP));
  byId('zoom-out').addEventListener('click', () => camera.zoom(1 / ZOOM_STEP));
  byId('zoom-reset').addEventListener('click', () => camera.zoom(1 / camera.scale));
  byId('fit').addEventListener('click', () => camera.fit());
  byId('theme').addEventListener('click', () => app.toggleTheme());
  SYSTEM_IS_DARK.addEventListener('change', () => app.paintMinimap());
  addEventListener('resize', () => app.resize());

  searchField.addEventListener('input', () => app.search(searchField.value));
  searchField.addEventListener('keydown', event => {
    event.stopPropagation();
    if (event.key === 'Enter') app.cycleHits(event.shiftKey);
    if (event.key === 'Escape') {
      app.query = searchField.value = '';
      app.refresh();
      searchField.blur();
    }
  });

  const keys = shortcuts(app);
  addEventListener('keydown', event => {
    const action = keys.get(event.key) ?? keys.get(event.key.toLowerCase());
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  });
}

listen(new App(JSON.parse(byId('data').textContent ?? '')));
