/* Charts with axes, which Chart.js draws. */
/* global Chart, element, themeColour, categoryColour, durationText, countText, counted,
   offsetText */
/* exported ChartBox, histogramChart, timeChart */

const HISTOGRAM_BARS = 40;
const MANY_DOTS = 300;

/* Holds one chart at a time. */
class ChartBox {
  constructor(label) {
    this.canvas = element("canvas", {role: "img", ariaLabel: label});
    this.element = element("div", {className: "chart"}, this.canvas);
  }

  show(chart) {
    Object.assign(Chart.defaults, {
      color: themeColour("dim"), borderColor: themeColour("line"),
      animation: false, maintainAspectRatio: false,
    });
    Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
    if (this.chart)
      this.chart.destroy();
    this.chart = new Chart(this.canvas, chart);
    return this;
  }
}

/* Joins buckets of [least, most, count] into bars whose edges grow by a constant factor. */
function histogramBars(buckets) {
  const low = Math.max(buckets[0][0], 1);
  const range = Math.log((buckets.at(-1)[1] + 2) / low);
  const widest = buckets.reduce((most, [from, to]) =>
    Math.max(most, Math.log((to + 1) / Math.max(from, 1))), 0);
  const step = Math.max(range / HISTOGRAM_BARS, widest);
  const bars = Array.from({length: Math.ceil(range / step)}, (_, place) =>
    ({from: low * Math.exp(place * step), to: low * Math.exp((place + 1) * step), count: 0}));
  for (const [from, to, count] of buckets)
    bars[Math.floor(Math.log(Math.max((from + to) / 2 / low, 1)) / step)].count += count;
  return bars;
}

function histogramChart(buckets) {
  const bars = buckets.length ? histogramBars(buckets) : [];
  return {
    type: "bar",
    data: {
      labels: bars.map(({from}) => durationText(from)),
      // A single slow call must show beside a million fast ones.
      datasets: [{
        data: bars.map(({count}) => count || null), minBarLength: 3,
        backgroundColor: themeColour("accent"), categoryPercentage: 1,
      }],
    },
    options: {
      interaction: {mode: "index", intersect: false},
      scales: {
        x: {grid: {display: false}, ticks: {maxRotation: 0, maxTicksLimit: 7}},
        y: {ticks: {precision: 0, maxTicksLimit: 5, callback: count => countText(count)}},
      },
      plugins: {
        legend: {display: false},
        tooltip: {displayColors: false, callbacks: {
          title: items => items.map(item =>
            `${item.label} to ${durationText(bars[item.dataIndex].to)}`),
          label: ({raw}) => counted(raw ?? 0, "span"),
        }},
      },
    },
  };
}

/* Events with `start_ns` and `duration_ns` as dots, with a colour for each group. */
function timeChart(events, {groupOf, describe, onChoice = () => {}, scale = "linear"}) {
  const datasets = [...Map.groupBy(events, groupOf)].map(([label, members], place) => ({
    label, backgroundColor: categoryColour(place), borderWidth: 0,
    pointRadius: events.length > MANY_DOTS ? 2 : 4,
    data: members.map(event => ({x: event.start_ns, y: Math.max(event.duration_ns, 1), event})),
  }));
  const onClick = (_, [dot]) => dot && onChoice(datasets[dot.datasetIndex].data[dot.index].event);
  const tooltip = event =>
    `${describe(event)}: ${durationText(event.duration_ns)} at ${offsetText(event.start_ns)}`;
  const isShown = ns => scale === "linear" || Number.isInteger(Math.log10(ns));
  return {
    type: "scatter",
    data: {datasets},
    options: {
      onClick,
      scales: {
        x: {min: 0, ticks: {maxRotation: 0, callback: ns => durationText(ns)}},
        y: {type: scale, beginAtZero: scale === "linear",
          ticks: {callback: ns => isShown(ns) ? durationText(ns) : null}},
      },
      plugins: {
        legend: {position: "bottom", labels: {boxWidth: 10}},
        tooltip: {callbacks: {label: ({raw: {event}}) => tooltip(event)}},
      },
    },
  };
}
