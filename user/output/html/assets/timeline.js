/* One cycle in time: a lane for each thread, with its spans above its scheduling states. */
/* global Drawing, LABEL_WIDTH, SCHEDULING_STATES, workerLabel, themeColour, categoryColour,
   workerText, durationText */
/* exported Timeline */

const SLICE_FIELDS = 5;
const SLICE_KINDS = ["span", "merged", "gc-worker", "running", "runqueue", "throttled", "blocked"];
const AXIS_HEIGHT = 20;
const SPAN_HEIGHT = 18;
const STATE_HEIGHT = 11;
const LANE_GAP = 6;
const MOST_LANES = 200;
const MOST_DEPTH = 6;
const TICK_WIDTH = 110;
const ZOOM_MARGIN = 0.05;

/* The least of 1, 2 or 5 times a power of ten that is at least `least`. */
function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(Math.max(least, 1)));
  return power * [1, 2, 5, 10].find(factor => factor * power >= least);
}

class Timeline {
  constructor(data, choices) {
    Object.assign(this, {data, choices});
    this.drawing = new Drawing("Timeline of the cycle", () => this.paint());
  }

  readLanes({slices}) {
    const lanes = new Map();
    for (let at = 0; at < slices.length; at += SLICE_FIELDS) {
      const [thread, kindNumber, detail, start, duration] = slices.slice(at, at + SLICE_FIELDS);
      const kind = SLICE_KINDS[kindNumber];
      if (!lanes.has(thread))
        lanes.set(thread, {worker: this.data.threads[thread], spans: [], states: [], rows: 1});
      const lane = lanes.get(thread);
      if (SCHEDULING_STATES[kind]) {
        lane.states.push({start, duration, name: SCHEDULING_STATES[kind], state: kind});
      } else {
        const names = kind === "gc-worker" ? [`GC worker ${detail}`] : this.data.nests[detail];
        const row = Math.min(names.length, MOST_DEPTH) - 1;
        const phase = names[names.length - 1];
        const name = kind === "merged" ? `${phase}, many times, with gaps` : phase;
        lane.spans.push({start, duration, phase, name, row});
        lane.rows = Math.max(lane.rows, row + 1);
      }
    }
    return [...lanes.values()].filter(lane => lane.spans.length)
      .sort((a, b) => a.worker.tid - b.worker.tid);
  }

  show(cycle) {
    if (cycle !== this.cycle) {
      const lanes = this.readLanes(cycle.timeline);
      Object.assign(this, {cycle, zoomed: null, lanes: lanes.slice(0, MOST_LANES)});
      this.lanesOmitted = lanes.length - this.lanes.length;
      this.hasStates = lanes.some(lane => lane.states.length);
    }
    this.drawing.element.hidden = !this.lanes.length;
    this.drawing.redraw();
  }

  xOf(ns) {
    const x = (ns - this.from) / (this.to - this.from) * (this.drawing.width - LABEL_WIDTH);
    return Math.min(Math.max(x, 0) + LABEL_WIDTH, this.drawing.width);
  }

  paintSlice(lane, slice, box) {
    const x = this.xOf(slice.start), end = slice.start + slice.duration;
    if (end < this.from || slice.start > this.to)
      return;
    this.drawing.box({
      ...box, x, width: this.xOf(end) - x,
      describe: () => [`${slice.name}: ${durationText(slice.duration)}`, workerText(lane.worker),
        `from ${durationText(slice.start)} to ${durationText(end)}`,
        `Click to zoom ${this.zoomed === slice ? "out" : "in"}`],
      choose: () => {
        this.zoomed = this.zoomed === slice ? null : slice;
        this.drawing.redraw();
      },
    });
  }

  paintAxis(height) {
    const {drawing} = this, line = themeColour("line");
    const step = roundStep((this.to - this.from) * TICK_WIDTH / drawing.width);
    for (let ns = Math.ceil(this.from / step) * step; ns < this.to; ns += step) {
      drawing.box({x: Math.round(this.xOf(ns)), y: 2, width: 1, height, colour: line});
      if (this.xOf(ns) < drawing.width - TICK_WIDTH / 2)
        drawing.text(durationText(ns), this.xOf(ns) + 4, AXIS_HEIGHT / 2 - 1);
    }
  }

  paint() {
    const {start, duration} = this.zoomed || {start: 0, duration: this.cycle.duration_ns};
    const margin = this.zoomed ? duration * ZOOM_MARGIN : 0;
    const heightOf = lane => lane.rows * SPAN_HEIGHT + this.hasStates * STATE_HEIGHT + LANE_GAP;
    const height = this.lanes.reduce((total, lane) => total + heightOf(lane), AXIS_HEIGHT);
    const phases = new Map(this.data.report.phases.map(({name}, place) => [name, place]));
    const stateColours = new Map(Object.keys(SCHEDULING_STATES).map(s => [s, themeColour(s)]));
    Object.assign(this, {from: Math.max(start - margin, 0), to: start + (duration || 1) + margin});
    this.drawing.begin(height);
    this.paintAxis(height);
    let y = AXIS_HEIGHT;
    for (const lane of this.lanes) {
      workerLabel(this.drawing, this.choices, lane.worker, y, heightOf(lane) - LANE_GAP);
      lane.spans.forEach(span => this.paintSlice(lane, span, {
        y: y + span.row * SPAN_HEIGHT, height: SPAN_HEIGHT, label: span.name,
        colour: categoryColour(phases.get(span.phase) || 0),
      }));
      lane.states.forEach(stretch => this.paintSlice(lane, stretch, {
        y: y + lane.rows * SPAN_HEIGHT, height: STATE_HEIGHT,
        colour: stateColours.get(stretch.state),
      }));
      y += heightOf(lane);
    }
  }
}
