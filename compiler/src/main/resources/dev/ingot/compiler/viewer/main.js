// @ts-check
// What the user has chosen, and the controls that change it.

const ZOOM_STEP = 1.25;
const PAN_STEP = 80;

class App {
  /** @type {Subject | undefined} It outlives a change of stage, so stepping back returns to it. */
  subject;
  /** The box that stands for the subject at this stage. */
  selected = NONE;
  query = '';
  /** @type {Hit[]} */
  hits = [];
  /** @type {Map<Drawing, Scene>} Each is made when it is first shown. */
  scenes = new Map();

  world = byId('world');
  searchField = /** @type {HTMLInputElement} */ (byId('search'));
  /** @type {Camera} */
  camera = new Camera(byId('viewport'), this.world, {
    moved: () => this.minimap.follow(),
    clicked: target => this.select(this.stage.boxes[this.scene.boxAt(target)]),
  });
  minimap = new Minimap(this.camera);
  panel = new Panel(this);

  /** @param {Page} page */
  constructor(page) {
    this.page = page;
    this.stages = page.stages.map((_, i) => new Stage(page, i));
    this.stage = this.stages[this.stages.length - 1];
    this.tabs = this.stages.map(stage =>
      button('', () => this.step(stage.index), stage.name, small(String(stage.work.length))));
    byId('stages').append(...this.tabs);
    byId('title').textContent = page.title;
    document.title = `${page.title} · Ingot`;
    this.mount();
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
    this.hits = query ? stage.search(query) : [];
    scene.select(this.selected);
    scene.mark('kin', stage.covering(subject?.sources ?? []));
    scene.mark('match', this.hits.map(hit => hit.box));
    this.world.classList.toggle('searching', query !== '');
    this.paintMinimap();
    if (this.selected !== NONE) panel.details(this.selected);
    else if (subject) panel.absent(subject);
    else if (query) panel.results(this.hits, stage.searchGone(query));
    else panel.overview();
  }

  paintMinimap() {
    const found = [...this.hits.map(hit => hit.box), this.selected].filter(box => box !== NONE);
    this.minimap.paint(this.stage, found);
    this.minimap.follow();
  }

  /**
   * Goes to another stage. The selected box, or else the one in the middle, keeps its place.
   * @param {number} index
   */
  step(index) {
    const {camera, stage: before} = this;
    const next = this.stages[index];
    if (!next || next === before) return;
    const showedAll = this.frames.every(frame => camera.shows(frame));
    const anchor = this.selected !== NONE ? this.selected : this.nearestSurvivor(next);
    const from = this.frames[anchor];
    const screen = from && camera.shows(from) ? camera.toScreen(centre(from)) : camera.middle;
    this.stage = next;
    this.mount();
    if (next.drawing === before.drawing) return;
    const to = this.frames[this.selected] ?? this.frames[from ? next.locate(before.boxes[anchor]) : NONE];
    if (showedAll && camera.fittingScale >= Math.min(LEGIBLE_SCALE, camera.scale / 4)) {
      camera.fit();
    } else if (to) {
      camera.pin(centre(to), screen);
      if (!camera.shows(to)) camera.pin(centre(to), camera.middle);
    } else {
      camera.pan(0, 0);
    }
  }

  /**
   * Finds the box nearest to the middle of the view that another stage has too.
   * @param {Stage} other
   */
  nearestSurvivor(other) {
    const middle = centre(this.camera.view);
    const distances = this.frames.map(centre).map(({x, y}) => Math.hypot(x - middle.x, y - middle.y));
    return [...distances.keys()]
        .sort((a, b) => distances[a] - distances[b])
        .find(box => other.locate(this.stage.boxes[box]) !== NONE) ?? NONE;
  }

  /** @param {Subject | undefined} subject */
  select(subject) {
    this.subject = subject;
    this.refresh();
  }

  /**
   * Selects something and brings it into view.
   * @param {Subject | undefined} subject
   * @param {number} stage where to show it
   */
  choose(subject, stage = this.stage.index) {
    this.select(subject);
    this.step(stage);
    if (this.selected !== NONE) this.camera.reveal(this.frames[this.selected]);
  }

  /**
   * Chooses the box after or before the selected one.
   * @param {number[]} boxes
   * @param {boolean} backwards
   */
  cycle(boxes, backwards) {
    if (boxes.length === 0) return;
    const order = backwards ? [...boxes].reverse() : boxes;
    this.choose(this.stage.boxes[order[(order.indexOf(this.selected) + 1) % order.length]]);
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

const SYSTEM_IS_DARK = matchMedia('(prefers-color-scheme: dark)');

/**
 * @param {App} app
 * @returns {Map<string, () => void>}
 */
function shortcuts(app) {
  const {camera} = app;
  const missed = () => [...app.stage.missed].filter(box => box !== NONE);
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
    'm': () => app.cycle(missed(), false),
    'M': () => app.cycle(missed(), true),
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
  addEventListener('resize', () => app.paintMinimap());

  searchField.addEventListener('input', () => app.search(searchField.value));
  searchField.addEventListener('keydown', event => {
    event.stopPropagation();
    if (event.key === 'Enter') app.cycle(app.hits.map(hit => hit.box), event.shiftKey);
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
