/* A canvas of boxes that can be pointed at, for the pictures that no chart library draws. */
/* global element, showTooltip, themeColour */
/* exported Drawing */

const FONT = "12px system-ui, sans-serif";
const TEXT_PADDING = 4;
const LEAST_TEXT_WIDTH = 26;
const TEXT_ON_COLOUR = "#141922";

class Drawing {
  /* `paint` gets the drawing, and must call begin() first. */
  constructor(label, paint) {
    this.paint = paint;
    this.boxes = [];
    this.element = element("canvas", {className: "drawing", role: "img", ariaLabel: label});
    this.element.onmousemove = event => {
      const box = this.boxAt(event);
      showTooltip(event, box?.describe());
    };
    this.element.onmouseleave = event => showTooltip(event, null);
    this.element.onclick = event => {
      const box = this.boxAt(event);
      if (box?.choose)
        box.choose();
    };
    // Drawing changes the height, which an observer must not do while it is being told.
    new ResizeObserver(() => {
      if (this.element.clientWidth !== this.width)
        requestAnimationFrame(() => this.redraw());
    }).observe(this.element);
  }

  boxAt({offsetX, offsetY}) {
    return this.boxes.findLast(({x, y, width, height}) =>
      offsetX >= x && offsetX < x + Math.max(width, 1) && offsetY >= y && offsetY < y + height);
  }

  redraw() {
    this.width = this.element.clientWidth;
    if (this.width)
      this.paint(this);
  }

  begin(height) {
    this.boxes = [];
    this.element.style.height = `${height}px`;
    this.element.width = this.width * devicePixelRatio;
    this.element.height = height * devicePixelRatio;
    this.pen = Object.assign(this.element.getContext("2d"), {font: FONT, textBaseline: "middle"});
    this.pen.scale(devicePixelRatio, devicePixelRatio);
    this.dim = themeColour("dim");
  }

  /* Only a box with `describe` answers the pointer. */
  box(box) {
    const {x, y, width, height} = box;
    if (box.colour) {
      this.pen.fillStyle = box.colour;
      this.pen.fillRect(x, y, width > TEXT_PADDING ? width - 1 : Math.max(width, 1), height - 1);
    }
    if (box.label && width >= LEAST_TEXT_WIDTH) {
      this.text(this.shortened(box.label, width - 2 * TEXT_PADDING), x + TEXT_PADDING,
        y + height / 2, {colour: box.textColour || TEXT_ON_COLOUR});
    }
    if (box.describe)
      this.boxes.push(box);
  }

  outline({x, y, width, height}) {
    Object.assign(this.pen, {strokeStyle: themeColour("text"), lineWidth: 1.5});
    this.pen.strokeRect(x - 0.5, y, width, height - 1);
  }

  text(text, x, y, {colour = this.dim, align = "left"} = {}) {
    Object.assign(this.pen, {fillStyle: colour, textAlign: align});
    this.pen.fillText(text, x, y);
  }

  shortened(text, room) {
    const needed = this.pen.measureText(text).width;
    if (needed <= room)
      return text;
    return `${text.slice(0, Math.max(text.length * room / needed - 2, 1))}\u2026`;
  }
}
