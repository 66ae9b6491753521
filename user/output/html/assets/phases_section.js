/* Whole-run figures of each phase, with the workers and the histogram of one. Slow calls. */
/* global Table, textColumn, countColumn, timeColumn, barColumn, ChartBox, histogramChart, element,
   fill, section, legend, sameThread, workerText, durationText, offsetText, counted */
/* exported phasesSection, slowCallsSection, SCHEDULING_STATES, stateLegend */

/* By the name that the report's keys and the style sheet's colours share. */
const SCHEDULING_STATES = {
  running: "Running", runqueue: "Waiting for a CPU", throttled: "Throttled", blocked: "Blocked",
};

function stateLegend() {
  return Object.entries(SCHEDULING_STATES).map(([state, label]) => [label, `var(--${state})`]);
}

function workerTable(phase, choices) {
  const rows = phase.workers;
  const states = Object.keys(SCHEDULING_STATES)
    .filter(state => rows.some(row => row[`${state}_ns`]));
  const split = (row, most) => states.map(state => [row[`${state}_ns`] / most, `var(--${state})`]);
  return new Table([
    textColumn("Worker", workerText), countColumn("Count", "count"), timeColumn("Total", "sum_ns"),
    barColumn(rows, "sum_ns", states.length ? split : undefined), timeColumn("Max", "max_ns"),
    phase.items_name && countColumn(phase.items_name, "items"),
    ...states.map(state => timeColumn(SCHEDULING_STATES[state], `${state}_ns`)),
  ], rows, {
    onChoice: row => choices.toggleWorker(row), isChosen: row => sameThread(row, choices.worker),
  });
}

function spreadText({name, workers, worker_spread_ns: spread}) {
  const figures = ["Min", "Avg", "Max", "Diff"].map(title =>
    `${title} ${durationText(spread[title.toLowerCase()])}`);
  return `${name} on ${counted(workers.length, "worker")}: ${figures.join(", ")}`;
}

function phaseTable(phases, choices) {
  return new Table([
    textColumn("Phase", "name"), countColumn("Count", "count"),
    phases.some(phase => phase.unfinished) && countColumn("Unfinished", "unfinished"),
    timeColumn("Total", "sum_ns"), barColumn(phases, "sum_ns"), timeColumn("Self", "self_ns"),
    timeColumn("Min", "min_ns"), timeColumn("p50", "p50_ns"), timeColumn("p99", "p99_ns"),
    timeColumn("Max", "max_ns"), countColumn("Workers", phase => phase.workers.length),
  ], phases, {
    onChoice: ({name}) => choices.toggle("phase", name),
    isChosen: ({name}) => name === choices.phase,
  });
}

function phasesSection(report, choices) {
  const phases = report.phases.toSorted((a, b) => b.sum_ns - a.sum_ns);
  const table = phaseTable(phases, choices);
  const workers = element("div", {id: "workers"}), title = element("h3");
  const histogram = new ChartBox("Histogram of durations");
  const named = wanted => phases.find(({name}) => name === wanted);
  const first = report.findings.map(({phase}) => named(phase)).find(Boolean) || phases[0];
  let shown = null, shownWorkers = null;
  const update = () => {
    const phase = named(choices.phase) || shown || first;
    if (phase !== shown) {
      shown = phase;
      shownWorkers = workerTable(phase, choices);
      fill(workers, element("h3", {}, spreadText(phase)), shownWorkers.element,
        phase.workers.some(row => row.running_ns !== null) && legend(stateLegend()));
      title.textContent = `Durations of ${phase.name}`;
      histogram.show(histogramChart(phase.histogram));
    }
    table.markChosen();
    shownWorkers.markChosen();
  };
  choices.onChange(update);
  update();
  return section("phases", "Phases", table.element,
    element("div", {className: "split"}, workers, element("div", {}, title, histogram.element)));
}

function slowCallsSection(calls) {
  const stack = element("pre", {hidden: true});
  const frameText = frame => frame.function + (frame.file ? `  ${frame.file}:${frame.line}` : "");
  const table = new Table([
    textColumn("Phase", "phase"), textColumn("Thread", workerText),
    countColumn("Start", "start_ns", offsetText), timeColumn("Duration", "duration_ns"),
    barColumn(calls, "duration_ns"),
    textColumn("Caller", call => call.stack.length ? call.stack[0].function : null),
  ], calls, {limit: 10, onChoice: call => {
    stack.hidden = false;
    stack.textContent = call.stack.map(frameText).join("\n");
  }});
  return section("slow", "Slow calls", table.element, stack);
}
