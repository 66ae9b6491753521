/* Two runs compared: each phase's change, and a flame graph coloured by what grew and shrank. */
/* global CallTree, FlameGraph, Table, textColumn, countColumn, element, section, legend, dropdown,
   checkbox, captureHeader, qualityParts, durationText, countText, percentText, changeText */
/* exported diffPage */

const SIDES = ["before", "after"];
const VERDICT_STYLES = {slower: "bad", faster: "good"};
const GROWN_HUE = 4, SHRUNK_HUE = 215;
const FULL_COLOUR_CHANGE = 0.6;

/* `change` runs from -1 for a frame that is gone to 1 for a new one. */
function changeColour(change) {
  const strength = Math.min(Math.abs(change) / FULL_COLOUR_CHANGE, 1);
  return `hsl(${change > 0 ? GROWN_HUE : SHRUNK_HUE}, ${85 * strength ** 0.5}%, ` +
    `${88 - 21 * strength}%)`;
}

function changeTable(title, changes, key, text) {
  const figure = (side, name) => change => change[side] && change[side][name];
  return new Table([
    textColumn(title, "name"),
    countColumn("Before", figure("before", key), text),
    countColumn("After", figure("after", key), text),
    countColumn("Change", "change", changeText),
    countColumn("Noise", "noise", noise => noise === null ? "" : `\u00b1${percentText(noise)}`),
    textColumn("Verdict", "verdict", (verdict, {fails}) => element("span",
      {className: VERDICT_STYLES[verdict] || "dim"}, verdict, fails && ", above the threshold")),
    ...key === "mean_ns" ? SIDES.flatMap(side => [
      countColumn(`p99 ${side}`, figure(side, "p99_ns"), text),
      countColumn(`Count ${side}`, figure(side, "count")),
    ]) : [],
  ], changes, {limit: 20}).element;
}

function differentialSection(data) {
  const periodText = data.period_is_time ? durationText : countText;
  const tree = new CallTree(data, true);
  const later = tree.weigh(data.after);
  const earlierBy = scale => tree.weigh(data.before, undefined, scale);
  const weighed = [earlierBy(data.diff.scale), later];
  let widths = SIDES.indexOf("after");
  const periodsOf = ({period, otherPeriod}) =>
    widths ? [otherPeriod, period] : [period, otherPeriod];
  const graph = new FlameGraph(tree, {
    colourOf: frame => {
      const [before, after] = periodsOf(frame);
      return changeColour((after - before) / (Math.max(before, after) || 1));
    },
    describe: frame => {
      const [before, after] = periodsOf(frame);
      return [frame.name, `${periodText(before)} \u2192 ${periodText(after)} ` +
        `(${before ? changeText(after / before - 1) : "new"})`];
    },
  });
  const show = side => {
    widths = side;
    graph.show(weighed[side], weighed[1 - side]);
  };
  const equalise = on => {
    const whole = earlierBy(1).total.period[0];
    weighed[0] = earlierBy(on && whole ? later.total.period[0] / whole : data.diff.scale);
    show(widths);
  };
  show(widths);
  return section("flame", "Differential flame graph",
    element("div", {className: "controls"},
      dropdown("widths", SIDES.map(side => `Widths of the run ${side}`), widths, show),
      checkbox("Scale to equal totals", equalise), ...graph.controls),
    graph.status, graph.element,
    legend(["Shrank", "Unchanged", "Grew"].map((label, place) => [label, changeColour(place - 1)])),
    data.diff.scale !== 1 && element("p", {className: "dim"},
      "The runs were watched for different times, so the earlier one's figures are multiplied by " +
      `${data.diff.scale.toPrecision(3)}.`),
    element("h3", {}, "Functions, by their own samples"),
    changeTable("Function", data.diff.functions, data.period_key, periodText));
}

function diffPage(data) {
  const {diff} = data;
  return [
    ...captureHeader(diff.before.captures, "Before: "),
    ...captureHeader(diff.after.captures, "After: "),
    element("div", {className: "split even"}, SIDES.map(side => section(`quality-${side}`,
      `Data quality ${side}`, qualityParts(data, diff[side].quality, [])))),
    diff.phases.length > 0 && section("phases", "Mean time of each phase",
      changeTable("Phase", diff.phases, "mean_ns", durationText)),
    data.flame.nodes.length > 0 && differentialSection(data),
  ];
}
