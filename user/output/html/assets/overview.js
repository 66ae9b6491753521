/* What the page opens on: what was traced, the findings, and how good the data is. */
/* global element, section, figures, button, durationText, countText, counted, percentText */
/* exported captureHeader, findingsSection, qualityParts */

function captureText(capture) {
  return [
    `${durationText(capture.duration_ns)} from ` +
      `${new Date(capture.wall_ns / 1e6).toISOString().slice(0, 19).replace("T", " ")} UTC`,
    capture.host, capture.cpus && counted(capture.cpus, "CPU"),
    capture.kernel && `Linux ${capture.kernel}`,
    capture.sample_hz && `${capture.sample_event} at ${countText(capture.sample_hz)} Hz`,
    capture.exit_status && `exit status ${capture.exit_status}`,
  ].filter(Boolean).join(" \u00b7 ");
}

function captureHeader(captures, prefix = "") {
  return captures.map(capture => element("header", {},
    element("h1", {}, prefix + (capture.target || "Unknown target")),
    element("p", {className: "dim"}, captureText(capture))));
}

function findingLine(finding, data, choices) {
  const worker = finding.same_worker && finding.tid !== null ? finding : null;
  const show = () => {
    const known = data.report.phases.some(({name}) => name === finding.phase);
    choices.set({phase: known ? finding.phase : null, worker, cycle: null});
    document.getElementById("flame").scrollIntoView();
  };
  return element("div", {className: "finding"},
    element("b", {className: "bad", title: "Time lost"}, durationText(finding.excess_ns)),
    element("p", {}, finding.text),
    data.samples.length > 0 && button("Stacks", show));
}

function findingsSection(data, choices) {
  const {findings, remarks} = data.report;
  return section("findings", "Findings",
    element("div", {className: "scroll"},
      findings.map(finding => findingLine(finding, data, choices))),
    remarks.map(text => element("p", {className: "dim"}, text)),
    !data.explained && element("p", {className: "dim"},
      "Trace with --explain to read here why a worker or a call was slow."));
}

function qualityRemarks(data, quality, phases) {
  return [
    ...Object.entries(quality.stacks_incomplete).map(([reason, count]) =>
      `${counted(count, "stack")} ${data.stack_ends[reason]}.`),
    quality.stacks_approximate &&
      `${counted(quality.stacks_approximate, "stack")} began below the interrupted frame.`,
    quality.cycles_unfinished &&
      `No table for ${counted(quality.cycles_unfinished, "cycle")} that never ended.`,
    quality.spans_late && `Cycle tables lack ${counted(quality.spans_late, "late span")}.`,
    ...phases.map(({name, coverage}) => coverage < 1 &&
      `${name} was probed for only ${percentText(coverage)} of the time.`),
    ...phases.map(phase => phase.below_probe_cost &&
      `${phase.name} is shorter than the ${durationText(phase.probe_cost_ns)} that probing adds.`),
    ...quality.notes,
  ].filter(Boolean);
}

function qualityParts(data, quality, phases) {
  const lost = (label, count) => [label, countText(count), count ? "bad" : "good"];
  return [
    figures(["samples delivered", countText(quality.samples)],
      ["complete stacks", percentText(quality.stacks_complete / quality.samples)],
      lost("samples lost", quality.samples_lost), lost("events lost", quality.events_lost)),
    element("div", {className: "scroll"},
      qualityRemarks(data, quality, phases).map(text => element("p", {className: "warn"}, text)),
      data.pruned.map(text => element("p", {className: "dim"}, text))),
  ];
}
