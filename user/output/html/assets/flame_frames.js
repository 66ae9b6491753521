/* The boxes of a flame graph. Each finds its children only when it is wide enough to show them. */
/* exported rootFrame */

/*
 * A frame merges the nodes of one name. Each of its `nodes` goes with one of its `sources`, whose
 * weight it carries: itself, or in an inverted graph the leaf that the walk began at.
 */
class Frame {
  constructor(view, parent, name) {
    Object.assign(this, {view, parent, name, nodes: [], sources: []});
    this.samples = this.period = this.otherPeriod = 0;
  }

  add(node, source) {
    const {weights, otherWeights} = this.view;
    this.nodes.push(node);
    this.sources.push(source);
    this.samples += weights.samples[source];
    this.period += weights.period[source];
    this.otherPeriod += otherWeights ? otherWeights.period[source] : 0;
  }

  /* The period of each kind of frame in it, the largest first. */
  get kinds() {
    if (!this.knownKinds) {
      const periods = new Map();
      this.nodes.forEach((node, place) => {
        const kind = this.view.tree.kind[node];
        periods.set(kind, (periods.get(kind) ?? 0) + this.view.weights.period[this.sources[place]]);
      });
      this.knownKinds = [...periods].sort((a, b) => b[1] - a[1]);
    }
    return this.knownKinds;
  }

  forEachNext(visit) {
    const {tree, inverted} = this.view;
    if (inverted && !this.parent) {
      for (let node = 1; node < tree.name.length; node++)
        visit(node, node);
    } else if (inverted) {
      this.nodes.forEach((node, place) =>
        tree.parent[node] && visit(tree.parent[node], this.sources[place]));
    } else {
      this.nodes.forEach(node => tree.childrenOf(node).forEach(child => visit(child, child)));
    }
  }

  /* The widest first. */
  get children() {
    if (!this.knownChildren) {
      const {tree, weights, otherWeights} = this.view;
      const byName = new Map();
      this.forEachNext((node, source) => {
        const name = tree.name[node];
        if (!weights.samples[source] && !otherWeights?.samples[source])
          return;
        if (!byName.has(name))
          byName.set(name, new Frame(this.view, this, name));
        byName.get(name).add(node, source);
      });
      this.knownChildren = [...byName.values()].sort((a, b) => b.period - a.period);
    }
    return this.knownChildren;
  }

  /* From the root to this frame. */
  get path() {
    const path = [];
    for (let frame = this; frame; frame = frame.parent)
      path.push(frame);
    return path.reverse();
  }

  /* The frame that stands for another graph's, or its nearest ancestor that does. */
  follow(other) {
    let frame = this;
    for (const {name} of other.path.slice(1)) {
      const next = frame.children.find(child => child.name === name && child.period);
      if (!next)
        break;
      frame = next;
    }
    return frame;
  }
}

/* Widths come from `weighed`. A differential graph compares them with `other`. */
function rootFrame(tree, weighed, other, inverted) {
  const part = inverted ? "self" : "total";
  const view = {tree, inverted, weights: weighed[part], otherWeights: other && other[part]};
  const root = new Frame(view, null, "all");
  root.add(0, 0);
  return Object.assign(root, {
    samples: weighed.total.samples[0], period: weighed.total.period[0],
    otherPeriod: other ? other.total.period[0] : 0,
  });
}
