/* One cycle in time: a lane for each thread, with its spans above its scheduling states. */
/* global Drawing, LABEL_WIDTH, SCHEDULING_STATES, workerLabel, themeColour, workerText,
   durationText */
/* exported Timeline */

const SLICE_FIELDS = 5;
const SPAN_KINDS = ["span", "merged", "gc-worker"];
/* The kinds of slice after those: a state, its words, and what the other party did. */
const WAIT_KINDS = [
  ["runqueue", "Waiting for a CPU", "held by"],
  ["throttled", "Throttled by a CPU quota", "after"],
  ...["on a lock", "on I/O", "in a sleep", "on a page fault", "for another reason"]
    .map(reason => ["blocked", `Blocked ${reason}`, "woken by"]),
];
// Cool and pale, to stay apart from the colours of the states.
const SPAN_COLOURS = ["#9dbcf5", "#93d5e6", "#c6bdf2", "#b3d3d0", "#d9cdbf", "#b4bfd2"];
const AXIS_HEIGHT = 20;
const SPAN_HEIGHT = 18;
const STATE_HEIGHT = 14;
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

function extentOf(spans) {
  return {start: Math.min(...spans.map(span => span.start)),
    end: Math.max(...spans.map(span => span.start + span.duration))};
}

/* From its first span to its last, a thread ran whenever it did not wait. */
function runningStretches({spans, waits}) {
  const extent = extentOf(spans), {end} = extent;
  const stretches = [];
  let {start} = extent;
  for (const wait of [...waits, {start: end, duration: 0}].sort((a, b) => a.start - b.start)) {
    const duration = Math.min(wait.start, end) - start;
    if (duration > 0)
      stretches.push({state: "running", name: "Running", start, duration});
    start = Math.max(start, wait.start + wait.duration);
  }
  return stretches;
}

/* A thread that is blocked before its first span or after its last has no work, and no blame. */
function markIdle({spans, waits}) {
  const {start, end} = extentOf(spans);
  const isIdle = wait => wait.state === "blocked" && (wait.start < start || wait.start >= end);
  return waits.map(wait => isIdle(wait) ? {...wait, state: "idle"} : wait);
}

class Timeline {
  constructor(data, choices) {
    Object.assign(this, {data, choices});
    this.drawing = new Drawing("Timeline of the cycle", () => this.paint());
  }

  readSpan(kind, detail) {
    const names = kind === "gc-worker" ? [`GC worker ${detail}`] : this.data.nests[detail];
    const phase = names.at(-1);
    return {phase, row: Math.min(names.length, MOST_DEPTH) - 1,
      name: kind === "merged" ? `${phase}, many times, with gaps` : phase};
  }

  readWait([state, name, relation], other) {
    return {state, name, remark: other && `${relation} ${this.data.names[other - 1]}`};
  }

  readLanes({slices, has_waits: hasWaits}) {
    const lanes = new Map();
    for (let at = 0; at < slices.length; at += SLICE_FIELDS) {
      const [thread, kind, detail, start, duration] = slices.slice(at, at + SLICE_FIELDS);
      if (!lanes.has(thread))
        lanes.set(thread, {worker: this.data.threads[thread], spans: [], waits: []});
      const {spans, waits} = lanes.get(thread), waitKind = WAIT_KINDS[kind - SPAN_KINDS.length];
      if (waitKind)
        waits.push({start, duration, ...this.readWait(waitKind, detail)});
      else
        spans.push({start, duration, ...this.readSpan(SPAN_KINDS[kind], detail)});
    }
    return [...lanes.values()].filter(lane => lane.spans.length).map(lane => ({
      ...lane, rows: Math.max(...lane.spans.map(({row}) => row)) + 1,
      states: hasWaits ? [...runningStretches(lane), ...markIdle(lane)] : [],
    })).sort((a, b) => a.worker.tid - b.worker.tid);
  }

  show(cycle) {
    if (cycle !== this.cycle) {
      const lanes = this.readLanes(cycle.timeline);
      Object.assign(this, {cycle, zoomed: null, lanes: lanes.slice(0, MOST_LANES)});
      this.lanesOmitted = lanes.length - this.lanes.length;
      this.hasStates = cycle.timeline.has_waits && lanes.length > 0;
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
        `from ${durationText(slice.start)} to ${durationText(end)}`, slice.remark,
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
    const stateColours = new Map([...Object.keys(SCHEDULING_STATES), "idle"]
      .map(state => [state, themeColour(state)]));
    Object.assign(this, {from: Math.max(start - margin, 0), to: start + (duration || 1) + margin});
    this.drawing.begin(height);
    this.paintAxis(height);
    let y = AXIS_HEIGHT;
    for (const lane of this.lanes) {
      workerLabel(this.drawing, this.choices, lane.worker, y, heightOf(lane) - LANE_GAP);
      lane.spans.forEach(span => this.paintSlice(lane, span, {
        y: y + span.row * SPAN_HEIGHT, height: SPAN_HEIGHT, label: span.name,
        colour: SPAN_COLOURS[(phases.get(span.phase) ?? 0) % SPAN_COLOURS.length],
      }));
      lane.states.forEach(stretch => this.paintSlice(lane, stretch, {
        y: y + lane.rows * SPAN_HEIGHT, height: STATE_HEIGHT,
        colour: stateColours.get(stretch.state),
      }));
      y += heightOf(lane);
    }
  }
}
