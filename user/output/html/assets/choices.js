/* The phase, worker and cycle that the reader has chosen, which every section follows. */
/* global element, fill, workerText */
/* exported Choices, sameThread, cycleText */

function sameThread(a, b) {
  return Boolean(a && b) && a.pid === b.pid && a.tid === b.tid;
}

function cycleText(cycle) {
  return `${cycle.name} #${cycle.id}`;
}

class Choices {
  constructor() {
    this.phase = null; // A name.
    this.worker = null; // Anything with a pid and a tid.
    this.cycle = null;
    this.listeners = [() => this.showChips()];
  }

  onChange(listener) {
    this.listeners.push(listener);
  }

  set(changes) {
    Object.assign(this, changes);
    this.listeners.forEach(listener => listener());
  }

  /* Choosing what is already chosen lets go of it. */
  toggle(key, value) {
    const same = key === "worker" ? sameThread(this.worker, value) : this[key] === value;
    this.set({[key]: same ? null : value});
  }

  /* Samples name their thread, so an id that several threads used cannot be chosen. */
  toggleWorker(worker) {
    if (worker.tid !== null)
      this.toggle("worker", worker);
  }

  showChips() {
    const texts = {phase: name => name, worker: workerText, cycle: cycleText};
    fill(document.getElementById("chips"), Object.entries(texts).map(([key, text]) =>
      this[key] !== null && element("button", {
        className: "chip", title: `Show every ${key}`, onclick: () => this.set({[key]: null}),
      }, `\u00d7 ${key}: ${text(this[key])}`)));
  }
}
