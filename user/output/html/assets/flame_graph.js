/* A flame graph with search, zoom and inversion. Its owner gives it weights, colours and words. */
/* global Drawing, rootFrame, element, button, checkbox, percentText, themeColour */
/* exported FlameGraph */

const FRAME_HEIGHT = 19;
const LEAST_FRAME_WIDTH = 0.7;
const LETTER_WIDTH = 6.5;
const MOST_ROWS = 250; // Browsers limit a canvas's height. Zooming reaches the rest.
const ANCESTORS_SHOWN = 3;
const MATCH_COLOUR = "#f06fe0";

/* Where a Java method's name does not fit, its package goes first. */
function frameLabel(name, width) {
  return name.length * LETTER_WIDTH > width ? name.replace(/^(\w+\/)+/, "") : name;
}

class FlameGraph {
  constructor(tree, {colourOf, describe}) {
    Object.assign(this, {tree, colourOf, describe, inverted: false, matches: null});
    this.drawing = new Drawing("Flame graph", () => this.paint());
    this.element = element("div", {className: "scroll tall"}, this.drawing.element);
    this.status = element("p", {className: "dim flame-status"});
    this.search = element("input", {type: "search", placeholder: "Search", ariaLabel: "Search"});
    this.search.oninput = () => this.searchFor(this.search.value);
    this.reset = button("Reset zoom", () => this.zoom(this.root));
    this.controls = [this.search, checkbox("Inverted", on => this.invert(on)), this.reset];
  }

  show(weighed, other) {
    Object.assign(this, {weighed, other});
    this.root = rootFrame(this.tree, weighed, other, this.inverted);
    this.zoom(this.focus ? this.root.follow(this.focus) : this.root);
  }

  invert(inverted) {
    Object.assign(this, {inverted, focus: null});
    this.show(this.weighed, this.other);
  }

  searchFor(text) {
    const wanted = text.toLowerCase();
    this.search.value = text;
    this.matches = text ? name => name.toLowerCase().includes(wanted) : null;
    this.zoom(this.focus);
  }

  zoom(frame) {
    this.focus = frame;
    this.reset.hidden = frame === this.root;
    this.status.textContent = [
      this.root.samples ? this.describe(frame).slice(0, 2).join(": ") : "No samples match.",
      this.matches && `${percentText(this.tree.shareUnder(this.matches, this.weighed))} match`,
    ].filter(Boolean).join(" \u00b7 ");
    this.drawing.redraw();
    this.element.scrollTop = 0;
  }

  layOut() {
    const width = this.drawing.width, scale = width / this.focus.period;
    const above = this.focus.path.slice(0, -1).slice(-ANCESTORS_SHOWN);
    const places = above.map((frame, row) => ({frame, row, x: 0, width, isAbove: true}));
    const pending = [{frame: this.focus, row: above.length, x: 0, width}];
    while (pending.length) {
      const place = pending.pop();
      let x = place.x;
      places.push(place);
      for (const frame of place.row < MOST_ROWS ? place.frame.children : []) {
        if (!(frame.period * scale >= LEAST_FRAME_WIDTH))
          break;
        pending.push({frame, row: place.row + 1, x, width: frame.period * scale});
        x += frame.period * scale;
      }
    }
    return places;
  }

  paint() {
    const places = this.layOut();
    const faded = {colour: themeColour("line"), textColour: themeColour("text")};
    this.drawing.begin(FRAME_HEIGHT * places.reduce((rows, {row}) => Math.max(rows, row + 1), 0));
    for (const {frame, row, x, width, isAbove} of places) {
      const matches = this.matches && frame.parent && this.matches(frame.name);
      this.drawing.box({
        x, width, y: row * FRAME_HEIGHT, height: FRAME_HEIGHT, label: frameLabel(frame.name, width),
        ...isAbove ? faded : {colour: matches ? MATCH_COLOUR : this.colourOf(frame)},
        describe: () => this.describe(frame), choose: () => this.zoom(frame),
      });
    }
  }
}
