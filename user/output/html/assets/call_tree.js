/* The samples behind the flame graph: what a filter leaves of them, and how they merge. */
/* exported CallTree */

const NODE_FIELDS = 3;
const ROW_FIELDS = 5;

/* Node 0 stands above the processes, and parents come before their children. */
class CallTree {
  /* With `joinProcesses`, programs of different names are compared as one. */
  constructor({flame, names}, joinProcesses) {
    const count = flame.nodes.length / NODE_FIELDS + 1;
    this.parent = new Int32Array(count);
    this.firstChild = new Int32Array(count);
    this.sibling = new Int32Array(count);
    this.name = ["all"];
    this.kind = ["process"];
    for (let node = 1, at = 0; node < count; node++, at += NODE_FIELDS) {
      const parent = node - flame.nodes[at], name = flame.nodes[at + 1];
      this.parent[node] = parent;
      this.sibling[node] = this.firstChild[parent];
      this.firstChild[parent] = node;
      this.name.push(!name ? "[pruned]" : !parent && joinProcesses ? "processes" : names[name - 1]);
      this.kind.push(name ? flame.kinds[flame.nodes[at + 2]] : "marker");
    }
  }

  /* Returns the samples and the period of each node, its own and with its callees'. */
  weigh(rows, accepts = () => true, scale = 1) {
    const own = () => new Float64Array(this.name.length);
    const samples = own(), period = own();
    for (let at = 0; at < rows.length; at += ROW_FIELDS) {
      if (accepts(rows[at], rows[at + 1])) {
        samples[rows[at + 2]] += rows[at + 3];
        period[rows[at + 2]] += rows[at + 4] * scale;
      }
    }
    return {self: {samples, period},
      total: {samples: this.addUp(samples), period: this.addUp(period)}};
  }

  addUp(own) {
    const totals = own.slice();
    for (let node = totals.length - 1; node > 0; node--)
      totals[this.parent[node]] += totals[node];
    return totals;
  }

  /* The share of the period in which a function whose name passes the test was on the stack. */
  shareUnder(matches, weights) {
    const under = new Uint8Array(this.name.length);
    let period = 0;
    for (let node = 1; node < under.length; node++) {
      under[node] = under[this.parent[node]] || matches(this.name[node]);
      period += under[node] * weights.self.period[node];
    }
    return period / weights.total.period[0];
  }

  /* Each function's own and total period, the hottest first. Recursion counts once. */
  functions({self, total}) {
    const byName = new Map();
    const pending = this.childrenOf(0).flatMap(process => this.childrenOf(process));
    while (pending.length) {
      const node = pending.pop();
      if (node < 0) {
        byName.get(this.name[-node]).open--;
      } else if (total.samples[node]) {
        const name = this.name[node];
        if (!byName.has(name))
          byName.set(name, {name, samples: 0, self: 0, total: 0, open: 0});
        const found = byName.get(name);
        found.samples += self.samples[node];
        found.self += self.period[node];
        found.total += found.open++ ? 0 : total.period[node];
        pending.push(-node);
        this.childrenOf(node).forEach(child => pending.push(child));
      }
    }
    return [...byName.values()].sort((a, b) => b.self - a.self || b.total - a.total);
  }

  childrenOf(node) {
    const children = [];
    for (let child = this.firstChild[node]; child; child = this.sibling[child])
      children.push(child);
    return children;
  }
}
