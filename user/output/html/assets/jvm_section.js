/* A JVM's pauses, safepoints and compilations. */
/* global Table, textColumn, countColumn, timeColumn, ChartBox, timeChart, element,
   section, figures, durationText, countText, percentText, offsetText */
/* exported jvmSection */

const JVM_ROWS = 8;

function jvmFigures({pid, release, collector, watched_ns: watched, pauses}) {
  return figures([`pid ${pid}, JDK ${release}`, collector || "JVM"],
    ["pauses", countText(pauses.count)], ["paused", durationText(pauses.sum_ns)],
    ["of the time", percentText(pauses.sum_ns / watched)], ["p50", durationText(pauses.p50_ns)],
    ["p99", durationText(pauses.p99_ns)], ["longest", durationText(pauses.max_ns)]);
}

function titled(title, content) {
  return element("div", {}, element("h3", {}, title), content);
}

function chartBeside(id, title, events, chartOptions, columns) {
  const chart = new ChartBox(title).show(timeChart(events, chartOptions));
  const rows = events.toSorted((a, b) => b.duration_ns - a.duration_ns);
  const table = new Table([...columns, timeColumn("Duration", "duration_ns")], rows,
    {limit: JVM_ROWS, onChoice: chartOptions.onChoice});
  chart.element.classList.add("tall");
  return element("div", {id, className: "split"},
    titled(`Longest ${title.toLowerCase()}`, table.element),
    titled(`${title} in time`, chart.element));
}

function pausesPart({pauses, cycles}, choices) {
  const onChoice = ({id, pid}) =>
    choices.set({cycle: cycles.find(cycle => cycle.id === id && cycle.pid === pid) ?? null});
  return chartBeside("pauses", "Pauses", pauses,
    {groupOf: ({name}) => name, describe: ({id, name}) => `GC(${id}) ${name}`, onChoice},
    [countColumn("GC", "id"), textColumn("Pause", "name"), textColumn("Cause", "cause"),
      countColumn("Start", "start_ns", offsetText)]);
}

function compilationsPart({compilations}) {
  const remark = ({osr, succeeded}) => (osr ? " (OSR)" : "") + (succeeded ? "" : " (failed)");
  return chartBeside("compilations", "Compilations", compilations,
    {groupOf: ({tier}) => `Tier ${tier}`, describe: ({method}) => method, scale: "logarithmic"},
    [textColumn("Method", row => row.method + remark(row)), countColumn("Tier", "tier"),
      countColumn("Code bytes", "code_bytes")]);
}

function safepointsPart({safepoints}) {
  const waits = safepoints.map(safepoint => ({...safepoint, duration_ns: safepoint.reach_ns}));
  const name = ({operation}) => operation;
  return chartBeside("safepoints", "Waits for a safepoint", waits,
    {groupOf: name, describe: name, scale: "logarithmic"},
    [textColumn("Operation", "operation"), textColumn("Last thread", "last_thread"),
      countColumn("Start", "start_ns", offsetText), timeColumn("Then stopped", "inside_ns")]);
}

function jvmSection(report, choices) {
  return section("jvm", "JVM", report.jvms.map(jvmFigures),
    report.pauses.length > 0 && pausesPart(report, choices),
    report.compilations.length > 0 && compilationsPart(report),
    report.safepoints.length > 0 && safepointsPart(report));
}
