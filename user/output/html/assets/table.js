/* Sortable tables. */
/* global element, fill, button, bar, countText, durationText */
/* exported Table, textColumn, countColumn, timeColumn, barColumn */

const ROWS_AT_ONCE = 100;

/* A column's `value` is a key of the rows, or a function of a row. It sorts by that. */
function column(title, value, text) {
  const valueIn = typeof value === "string" ? row => row[value] : value;
  return {title, valueIn, cell: row => text(valueIn(row), row)};
}

function textColumn(title, value, text = name => name) {
  return {...column(title, value, text), isText: true};
}

function countColumn(title, value, text = countText) {
  return column(title, value, text);
}

function timeColumn(title, value) {
  return column(title, value, durationText);
}

function barColumn(rows, key, parts = (row, most) => [[row[key] / most]]) {
  const most = rows.reduce((highest, row) => Math.max(highest, row[key]), 0);
  return column("", key, (value, row) => bar(...parts(row, most)));
}

const compareText = new Intl.Collator("en", {numeric: true}).compare;
const isAbsent = value => value === null || value === undefined;

class Table {
  /* Columns that are false are left out. With `onChoice`, rows can be clicked. */
  constructor(columns, rows, {onChoice, isChosen = () => false, limit = ROWS_AT_ONCE} = {}) {
    Object.assign(this, {columns: columns.filter(Boolean), rows, onChoice, isChosen, limit});
    this.headings = this.columns.map(each => element("th", {className: each.isText ? "text" : ""},
      each.title && button(each.title, () => this.sortBy(each))));
    this.body = element("tbody");
    this.more = button("", () => {
      this.limit += ROWS_AT_ONCE;
      this.render();
    });
    this.element = element("div", {className: "scroll"},
      element("table", {}, element("thead", {}, element("tr", {}, this.headings)), this.body),
      this.more);
    this.render();
  }

  sortBy(chosen) {
    const heading = this.headings[this.columns.indexOf(chosen)];
    const descending = heading.ariaSort ? heading.ariaSort === "ascending" : !chosen.isText;
    const compare = chosen.isText ? compareText : (a, b) => a - b;
    this.headings.forEach(each => each.removeAttribute("aria-sort"));
    heading.ariaSort = descending ? "descending" : "ascending";
    this.rows = this.rows.toSorted((first, second) => {
      const [a, b] = [chosen.valueIn(first), chosen.valueIn(second)];
      return isAbsent(a) - isAbsent(b) || (descending ? compare(b, a) : compare(a, b));
    });
    this.render();
  }

  renderRow(row) {
    const line = element("tr", {}, this.columns.map(each => {
      const cell = element("td", {className: each.isText ? "text" : ""}, each.cell(row));
      return each.isText ? Object.assign(cell, {title: cell.textContent}) : cell;
    }));
    if (this.onChoice) {
      line.tabIndex = 0;
      line.onclick = () => this.onChoice(row);
      line.onkeydown = event => event.key === "Enter" ? this.onChoice(row) : undefined;
    }
    return line;
  }

  render() {
    fill(this.body, this.rows.slice(0, this.limit).map(row => this.renderRow(row)));
    this.more.hidden = this.rows.length <= this.limit;
    this.more.textContent = `Show more of ${countText(this.rows.length)}`;
    this.markChosen();
  }

  markChosen() {
    [...this.body.rows].forEach((line, place) =>
      line.classList.toggle("chosen", this.isChosen(this.rows[place])));
  }
}
