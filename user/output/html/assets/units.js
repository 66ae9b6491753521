/* Figures as people read them. An absent one is a dash. */
/* exported durationText, countText, percentText, changeText, counted, offsetText, workerText,
   sum */

const ABSENT = "\u2013";
const TIME_UNITS = [["s", 1e9], ["ms", 1e6], ["\u00b5s", 1e3]];
const NEXT_UNIT_AT = 0.9995; // From here on, three digits round up to the next unit.
const COUNTS = new Intl.NumberFormat("en-US", {maximumFractionDigits: 1});

function durationText(ns) {
  if (ns === null)
    return ABSENT;
  const unit = TIME_UNITS.find(([, size]) => Math.abs(ns) >= size * NEXT_UNIT_AT);
  if (!unit)
    return ns ? `${Math.round(ns)} ns` : "0";
  const value = ns / unit[1];
  return `${Math.abs(value) < 100 ? value.toPrecision(3) : value.toFixed(0)} ${unit[0]}`;
}

function offsetText(ns) {
  return `${(ns / 1e9).toFixed(3)} s`;
}

function countText(count) {
  return count === null ? ABSENT : COUNTS.format(count);
}

function counted(count, noun) {
  return `${countText(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/* Never "0.0%" for a part, nor "100%" for less than the whole. */
function percentText(share) {
  if (!Number.isFinite(share))
    return ABSENT;
  if (share > 0 && share < 0.0005)
    return "<0.1%";
  if (share >= 0.9995 && share < 1)
    return ">99.9%";
  return `${(share * 100).toFixed(share < 1 ? 1 : 0)}%`;
}

function changeText(share) {
  return Number.isFinite(share) ? (share < 0 ? "\u2212" : "+") + percentText(Math.abs(share))
    : ABSENT;
}

function workerText({worker, tid, thread}) {
  if (worker === undefined || worker === tid)
    return tid === null ? "unknown thread" : `${thread || "thread"} (${tid})`;
  return thread ? `${thread} (worker ${worker})` : `worker ${worker}`;
}

function sum(items, valueOf) {
  return items.reduce((total, item) => total + valueOf(item), 0);
}
