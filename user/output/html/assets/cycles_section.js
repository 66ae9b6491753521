/* The heat map of the cycles of one name, and the timeline and worker table of one of them. */
/* global HeatMap, Timeline, Table, textColumn, countColumn, element, fill, section, dropdown,
   button, legend, stateLegend, valueText, cycleText, workerText, durationText, offsetText, counted,
   countText, checkbox, sum */
/* exported cyclesSection */

const MOST_WORKER_COLUMNS = 64;
const SHORT_TABLE_ROWS = 14;
const LEAST_ROW_SHARE = 0.01;
const STRAGGLER_SHARE = 0.1;

function rowKey({kind, depth, name}) {
  return `${kind} ${depth} ${name}`;
}

/* The rows that have a value for each worker. The first is the one that is most out of balance. */
function heatRows(cycles) {
  const rows = cycles.flatMap(cycle => cycle.rows.filter(row => !row.serial && row.max !== null));
  const imbalance = group => group[0].kind === "phase" && group[0].unit === "ns" &&
    group[0].sum !== null ? sum(group, row => row.max - row.avg) : -1;
  const groups = [...Map.groupBy(rows, rowKey).values()];
  const worst = groups.reduce((a, b) => imbalance(b) > imbalance(a) ? b : a, groups[0]);
  return worst ? [worst, ...groups.filter(group => group !== worst)].map(([row]) => row) : [];
}

/*
 * Of a long table, the rows that take a real part of the cycle, and the counts under them. Of a
 * short one, all but the waits that never happened.
 */
function mainRows({rows, duration_ns: duration}) {
  let timeShown = true;
  return rows.filter(row => {
    if (row.unit === "ns")
      timeShown = row.max >= duration * LEAST_ROW_SHARE;
    return rows.length > SHORT_TABLE_ROWS ? timeShown : row.kind !== "split" || row.max > 0;
  });
}

function cycleTable(cycle, rows) {
  const text = (value, row) => value === undefined ? "" : valueText(row, value);
  const figure = (title, key) =>
    countColumn(title, row => row.serial && key !== "max" ? undefined : row[key], text);
  // A runtime's own Termination is the waiting of those who were not late.
  const heldUp = (value, row) => row.kind === "phase" && row.name !== "Termination" &&
    value === row.max && value - row.avg > cycle.duration_ns * STRAGGLER_SHARE;
  const workerColumn = (worker, place) => countColumn(workerText(worker),
    row => row.serial ? undefined : row.workers[place],
    (value, row) => element("span", {className: heldUp(value, row) ? "bad" : ""},
      text(value, row)));
  return new Table([
    textColumn("Row", "name", (name, row) => "    ".repeat(row.depth) + name),
    ...["Min", "Avg", "Max", "Diff", "Sum"].map(title => figure(title, title.toLowerCase())),
    ...cycle.workers.slice(0, MOST_WORKER_COLUMNS).map(workerColumn),
  ], rows).element;
}

function cycleTableParts(cycle) {
  const rows = mainRows(cycle), holder = element("div", {}, cycleTable(cycle, rows));
  return [holder, rows.length < cycle.rows.length && checkbox(`All ${cycle.rows.length} rows`,
    all => fill(holder, cycleTable(cycle, all ? cycle.rows : rows)))];
}

function omissions(cycle, timeline) {
  return [
    cycle.timeline.omitted &&
      `The timeline lacks the ${countText(cycle.timeline.omitted)} shortest spans and waits.`,
    timeline.lanesOmitted && `The timeline lacks ${counted(timeline.lanesOmitted, "thread")}.`,
    cycle.workers.length > MOST_WORKER_COLUMNS &&
      `The table shows the first ${counted(MOST_WORKER_COLUMNS, "worker")}.`,
  ].filter(Boolean).map(text => element("p", {className: "dim"}, text));
}

class CyclesView {
  constructor(data, choices) {
    this.choices = choices;
    this.series = [...Map.groupBy(data.report.cycles, ({name}) => name).values()]
      .sort((a, b) => sum(b, cycle => cycle.duration_ns) - sum(a, cycle => cycle.duration_ns));
    this.heatMap = new HeatMap(choices);
    this.timeline = new Timeline(data, choices);
    this.controls = element("div", {className: "controls"});
    this.title = element("h3", {id: "cycle-title"});
    this.details = element("div", {id: "cycle-table"});
    this.showSeries(this.series[0]);
    choices.onChange(() => this.update());
  }

  showSeries(cycles) {
    const rows = heatRows(cycles);
    const longest = cycles.reduce((a, b) => b.duration_ns > a.duration_ns ? b : a);
    Object.assign(this, {cycles, longest, row: rows[0]});
    fill(this.controls,
      dropdown("series", this.series.map(each => `${each[0].name} (${each.length})`),
        this.series.indexOf(cycles), place => {
          this.choices.set({cycle: null});
          this.showSeries(this.series[place]);
        }),
      rows.length > 0 && element("label", {className: "dim"}, "coloured by ",
        dropdown("row", rows.map(({name}) => name), 0, place => {
          this.row = rows[place];
          this.update();
        })));
    this.update();
  }

  step(by) {
    const next = this.cycles[this.cycles.indexOf(this.cycle) + by];
    if (next)
      this.choices.set({cycle: next});
  }

  update() {
    const cycle = this.choices.cycle || this.longest;
    if (!this.cycles.includes(cycle)) {
      this.showSeries(this.series.find(cycles => cycles.includes(cycle)));
      return;
    }
    const key = this.row && rowKey(this.row);
    this.heatMap.show(this.cycles,
      ({rows}) => rows.find(row => !row.serial && rowKey(row) === key), cycle);
    this.timeline.show(cycle);
    if (cycle === this.cycle)
      return;
    this.cycle = cycle;
    this.title.textContent = [
      `${cycleText(cycle)}: ${durationText(cycle.duration_ns)} at ${offsetText(cycle.start_ns)}`,
      cycle.cause, cycle === this.longest && "the longest",
    ].filter(Boolean).join(", ");
    fill(this.details,
      this.timeline.hasStates && legend([...stateLegend(), ["Without work", "var(--idle)"]]),
      omissions(cycle, this.timeline), cycle.rows.length > 0 && cycleTableParts(cycle));
  }
}

function cyclesSection(data, choices) {
  const view = new CyclesView(data, choices);
  return section("cycles", "Cycles", view.controls,
    Object.assign(view.heatMap.drawing.element, {id: "heat-map"}),
    element("div", {className: "controls"}, view.title,
      button("Previous", () => view.step(-1)), button("Next", () => view.step(1))),
    Object.assign(view.timeline.drawing.element, {id: "timeline"}), view.details);
}
