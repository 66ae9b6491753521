/* Builds the page from its data. */
/* global Choices, element, fill, section, captureHeader, findingsSection, qualityParts,
   phasesSection, cyclesSection, jvmSection, slowCallsSection, samplesSection, diffPage */
/* exported main */

function reportPage(data) {
  const {report} = data;
  const choices = new Choices();
  report.cycles.forEach((cycle, place) => Object.assign(cycle, {timeline: data.timelines[place]}));
  return [
    ...captureHeader(report.captures),
    element("div", {className: "split"}, findingsSection(data, choices),
      section("quality", "Data quality", qualityParts(data, report.quality, report.phases))),
    report.jvms.length > 0 && jvmSection(report, choices),
    report.cycles.length > 0 && cyclesSection(data, choices),
    report.phases.length > 0 && phasesSection(report, choices),
    report.slow_calls.length > 0 && slowCallsSection(report.slow_calls),
    data.samples.length > 0 && samplesSection(data, choices),
  ];
}

function main() {
  const data = JSON.parse(document.getElementById("data").textContent);
  const [capture] = (data.report || data.diff.after).captures;
  document.title = [capture?.target, "phasetrace"].filter(Boolean).join(" \u00b7 ");
  fill(document.querySelector("main"), data.diff ? diffPage(data) : reportPage(data));
  // Canvases keep the colours that they were drawn in.
  matchMedia("(prefers-color-scheme: dark)").onchange = () => location.reload();
}
