/* Cycles from left to right: their durations as bars, above one row's value for each worker. */
/* global Drawing, themeColour, cycleText, workerText, durationText, countText, offsetText */
/* exported HeatMap, LABEL_WIDTH, valueText, workerLabel */

const LABEL_WIDTH = 170;
const DURATION_HEIGHT = 56;
const HEAT_ROW_HEIGHT = 20;
const HEAT_HEIGHT = 640;
const LEAST_LABEL_HEIGHT = 12;
const LEAST_COLUMN_WIDTH = 3;
const FOOT_HEIGHT = 22;
const SCALE_STEPS = 12;

function valueText(row, value) {
  return row.unit === "ns" ? durationText(value) : countText(value);
}

function heatColour(share, low) {
  const percent = part => `${Math.round(100 * part)}%`;
  return share < 0.5
    ? `color-mix(in oklab, #f5b556 ${percent(2 * share)}, ${low})`
    : `color-mix(in oklab, #c62f3e ${percent(2 * share - 1)}, #f5b556)`;
}

/* A worker's name at the left of a drawing, which can be clicked to choose it. */
function workerLabel(drawing, choices, worker, y, height) {
  const chosen = choices.worker && worker.tid === choices.worker.tid;
  drawing.box({
    x: 0, y, width: LABEL_WIDTH - 4, height, textColour: themeColour("text"),
    colour: chosen && themeColour("accent-soft"),
    label: height >= LEAST_LABEL_HEIGHT && workerText(worker),
    describe: () => [workerText(worker)], choose: () => choices.toggleWorker(worker),
  });
}

class HeatMap {
  constructor(choices) {
    this.choices = choices;
    this.drawing = new Drawing("Heat map of cycles by workers", () => this.paint());
  }

  /* `rowOf` picks the row of a cycle that gives the colours, if it has one. */
  show(cycles, rowOf, shownCycle) {
    const keyOf = ({pid, worker}) => `${pid} ${worker}`;
    const workers = new Map();
    this.columns = cycles.map(cycle => {
      const row = rowOf(cycle), values = new Map();
      (row ? row.workers : []).forEach((value, place) => {
        const key = keyOf(cycle.workers[place]);
        if (value === null)
          return;
        if (!workers.has(key))
          workers.set(key, cycle.workers[place]);
        values.set(workers.get(key), value);
      });
      return {cycle, row, values};
    });
    this.workers = [...workers.values()].sort((a, b) => a.pid - b.pid || a.worker - b.worker);
    this.shownCycle = shownCycle;
    this.drawing.redraw();
  }

  /* Where there are more cycles than room, the longest of each group stands for it. */
  visibleColumns() {
    const group = Math.ceil(this.columns.length * LEAST_COLUMN_WIDTH /
      Math.max(this.drawing.width - LABEL_WIDTH, LEAST_COLUMN_WIDTH));
    const rank = ({cycle}) => cycle === this.shownCycle ? Infinity : cycle.duration_ns;
    const visible = [];
    for (let at = 0; at < this.columns.length; at += group)
      visible.push(this.columns.slice(at, at + group).reduce((a, b) => rank(b) > rank(a) ? b : a));
    return visible;
  }

  paintColumn({cycle, row, values}, x, width, {longest, highest, rowHeight, accent, low}) {
    const choose = () => this.choices.toggle("cycle", cycle);
    const title = `${cycleText(cycle)}: ${durationText(cycle.duration_ns)}`;
    const height = Math.max((DURATION_HEIGHT - 4) * cycle.duration_ns / longest, 2);
    const whole = {x, y: 1, width, height: DURATION_HEIGHT + this.workers.length * rowHeight};
    this.drawing.box({...whole, choose,
      describe: () => [title, `at ${offsetText(cycle.start_ns)}`, cycle.cause]});
    this.drawing.box({x, width, y: DURATION_HEIGHT - 2 - height, height, colour: accent});
    this.workers.forEach((worker, place) => values.has(worker) && this.drawing.box({
      x, width, y: DURATION_HEIGHT + place * rowHeight, height: rowHeight, choose,
      colour: heatColour(values.get(worker) / (highest || 1), low),
      describe: () => [title, workerText(worker),
        `${row.name}: ${valueText(row, values.get(worker))}`],
    }));
    return whole;
  }

  paintFoot(columns, {highest, low}, y) {
    const {drawing} = this, {row} = columns.find(column => column.row) ?? {};
    const middle = (drawing.width + LABEL_WIDTH) / 2, step = 10, half = SCALE_STEPS * step / 2;
    const joined = columns.length < this.columns.length ? ", the longest of each group" : "";
    drawing.text(`#${columns[0].cycle.id}`, LABEL_WIDTH, y);
    drawing.text(`#${columns.at(-1).cycle.id}${joined}`, drawing.width, y,
      {align: "right"});
    if (!row)
      return;
    for (let at = 0; at < SCALE_STEPS; at++) {
      drawing.box({x: middle - half + at * step, y: y - 4, width: step + 1, height: 9,
        colour: heatColour(at / (SCALE_STEPS - 1), low)});
    }
    drawing.text("0", middle - half - 6, y, {align: "right"});
    drawing.text(valueText(row, highest), middle + half + 6, y);
  }

  paint() {
    const {drawing, workers} = this, columns = this.visibleColumns();
    const width = (drawing.width - LABEL_WIDTH) / columns.length;
    const scale = {
      longest: Math.max(...columns.map(({cycle}) => cycle.duration_ns), 1),
      highest: Math.max(...columns.map(({row}) => row ? row.max : 0)),
      rowHeight: Math.max(Math.min(Math.floor(HEAT_HEIGHT / workers.length), HEAT_ROW_HEIGHT), 2),
      accent: themeColour("accent"), low: themeColour("heat-low"),
    };
    const bottom = DURATION_HEIGHT + workers.length * scale.rowHeight;
    drawing.begin(bottom + FOOT_HEIGHT);
    drawing.text(`Duration, up to ${durationText(scale.longest)}`, 4, DURATION_HEIGHT - 12);
    workers.forEach((worker, place) => workerLabel(drawing, this.choices, worker,
      DURATION_HEIGHT + place * scale.rowHeight, scale.rowHeight));
    const boxes = columns.map((column, place) =>
      this.paintColumn(column, LABEL_WIDTH + place * width, width, scale));
    drawing.outline(boxes[columns.findIndex(({cycle}) => cycle === this.shownCycle)]);
    this.paintFoot(columns, scale, bottom + FOOT_HEIGHT / 2 + 2);
  }
}
