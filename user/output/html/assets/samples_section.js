/* The flame graph of what is chosen, its hottest functions, and each thread's samples. */
/* global CallTree, FlameGraph, Table, textColumn, countColumn, barColumn, element, fill, section,
   legend, dropdown, sameThread, cycleText, workerText, durationText, countText, counted,
   percentText */
/* exported samplesSection */

/* A label, then hue, saturation and lightness. */
const FRAME_KINDS = {
  "native": ["Native", 12, 85, 73],
  "inlined": ["Inlined", 24, 85, 82],
  "kernel": ["Kernel", 42, 88, 64],
  "jit": ["JIT", 90, 50, 66],
  "interpreted": ["Interpreted", 215, 80, 78],
  "c1": ["C1", 72, 55, 66],
  "c2": ["C2", 135, 48, 66],
  "java-inlined": ["Java, inlined", 172, 50, 68],
  "deoptimised": ["Deoptimised", 275, 60, 79],
  "java-native": ["Java, native", 345, 70, 80],
  "stub": ["JVM stub", 45, 25, 72],
};
const OTHER_KIND = ["", 220, 14, 78];
const SHADES = 9;

function kindColour(kind, shade = 0) {
  const [, hue, saturation, lightness] = FRAME_KINDS[kind] || OTHER_KIND;
  return `hsl(${hue + shade}, ${saturation}%, ${lightness + shade}%)`;
}

/* A name keeps its shade, which sets it apart from its neighbours. */
function frameColour({name, kinds}) {
  let hash = 0;
  for (let at = 0; at < name.length; at++)
    hash = (hash * 31 + name.charCodeAt(at)) >>> 0;
  return kindColour(kinds[0][0], hash % SHADES - (SHADES - 1) / 2);
}

function kindsText({kinds, period}) {
  return kinds.filter(([kind]) => FRAME_KINDS[kind]).map(([kind, part]) =>
    FRAME_KINDS[kind][0] + (kinds.length > 1 ? ` ${percentText(part / period)}` : "")).join(", ");
}

/* A list to choose one of `items` from, which also shows a choice made elsewhere. */
function filterList(choices, key, items, text, same = (a, b) => a === b) {
  const list = dropdown(key, [`Every ${key}`, ...items.map(text)], 0,
    place => choices.set({[key]: place ? items[place - 1] : null}));
  choices.onChange(() => {
    list.selectedIndex = items.findIndex(item => same(item, choices[key])) + 1;
  });
  return items.length > 0 && list;
}

function functionTable(graph, periodText) {
  const rows = graph.tree.functions(graph.weighed), whole = graph.root.period;
  const share = period => percentText(period / whole);
  return new Table([
    textColumn("Function", "name"), countColumn("Samples", "samples"),
    countColumn("Self", "self", periodText), countColumn("Self %", "self", share),
    barColumn(rows, "self"), countColumn("Total %", "total", share),
  ], rows, {limit: 12, onChoice: ({name}) => graph.searchFor(name)}).element;
}

function threadTable(report, choices, periodKey, periodText) {
  const rows = report.processes.flatMap(({name, threads}) =>
    threads.map(thread => ({...thread, name})));
  const table = new Table([
    textColumn("Process", "name"), textColumn("Thread", workerText),
    countColumn("Samples", "samples"),
    countColumn("Total", periodKey, periodText),
    report.quality.samples_lost > 0 && countColumn("Lost", "samples_lost"),
  ], rows.sort((a, b) => b.samples - a.samples), {
    limit: 12,
    onChoice: row => choices.toggleWorker(row), isChosen: row => sameThread(row, choices.worker),
  });
  choices.onChange(() => table.markChosen());
  return table.element;
}

function weighChosen(tree, data, {phase, worker, cycle}) {
  const inThread = data.threads.map(thread => !worker || sameThread(thread, worker));
  const inNest = data.nests.map(names => phase === null || names.includes(phase));
  return tree.weigh(cycle ? cycle.timeline.samples : data.samples,
    (thread, nest) => inThread[thread] && inNest[nest]);
}

function samplesSection(data, choices) {
  const {report} = data;
  const periodText = data.period_is_time ? durationText : countText;
  const clock = data.profiles_waits ? "of wall time" : "of CPU time";
  const measure = data.period_is_time ? clock : "events";
  const tree = new CallTree(data, false);
  const graph = new FlameGraph(tree, {colourOf: frameColour, describe: frame => [
    frame.name,
    `${counted(frame.samples, "sample")}, ${periodText(frame.period)} ` +
      `${measure}, ${percentText(frame.period / graph.root.period)}`,
    kindsText(frame),
  ]});
  const functions = element("div", {id: "functions"});
  const update = () => {
    graph.show(weighChosen(tree, data, choices));
    fill(functions, functionTable(graph, periodText));
  };
  const kinds = [...new Set(tree.kind)].filter(kind => FRAME_KINDS[kind]);
  choices.onChange(update);
  update();
  return section("flame", "Flame graph",
    element("div", {className: "controls"},
      filterList(choices, "phase", report.phases.map(({name}) => name), name => name),
      filterList(choices, "worker", data.threads, workerText, sameThread),
      filterList(choices, "cycle", report.cycles, cycleText), ...graph.controls),
    graph.status, graph.element,
    legend(kinds.map(kind => [FRAME_KINDS[kind][0], kindColour(kind)])),
    element("div", {className: "split"},
      element("div", {}, element("h3", {}, "Hottest functions of the graph"), functions),
      element("div", {id: "threads"}, element("h3", {}, "Threads"),
        threadTable(report, choices, data.period_key, periodText))));
}
