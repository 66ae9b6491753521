/* Elements. Strings only ever become text nodes. */
/* exported element, fill, section, figures, legend, bar, dropdown, checkbox, button, themeColour,
   categoryColour, showTooltip */

const CATEGORY_COLOURS = [
  "#7ea6f0", "#66c7c2", "#e8b27d", "#b9a2e8", "#a5cc78", "#ea9fbe", "#d6c86b", "#97a7bd",
];
const TOOLTIP_GAP = 14;

function fill(parent, ...children) {
  parent.replaceChildren(...children.flat().filter(Boolean));
  return parent;
}

function element(tag, properties, ...children) {
  return fill(Object.assign(document.createElement(tag), properties), ...children);
}

/* It also gets a link in the bar at the top. */
function section(id, title, ...children) {
  document.getElementById("links").append(element("a", {href: `#${id}`}, title));
  return element("section", {id}, element("h2", {}, title), ...children);
}

function figures(...items) {
  return element("div", {className: "figures"}, items.map(([label, text, className = ""]) =>
    element("div", {}, element("b", {className}, text), element("span", {}, label))));
}

function swatch(colour, width = "") {
  const result = element("i");
  Object.assign(result.style, {background: colour, width});
  return result;
}

function legend(items) {
  return element("div", {className: "legend"},
    items.map(([label, colour]) => element("span", {}, swatch(colour), label)));
}

/* Each part is a share of the full width, and a colour. */
function bar(...parts) {
  return element("div", {className: "bar"}, parts.map(([share, colour = "var(--accent)"]) =>
    swatch(colour, `${100 * share || 0}%`)));
}

function button(label, onclick) {
  return element("button", {onclick}, label);
}

/* `onChoice` gets the place of the label that was chosen. */
function dropdown(name, labels, chosen, onChoice) {
  const select = element("select", {name, ariaLabel: name},
    labels.map(label => element("option", {}, label)));
  select.selectedIndex = chosen;
  select.onchange = () => onChoice(select.selectedIndex);
  return select;
}

function checkbox(label, onChange) {
  const box = element("input", {type: "checkbox", name: label});
  box.onchange = () => onChange(box.checked);
  return element("label", {}, box, ` ${label}`);
}

function themeColour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

function categoryColour(place) {
  return CATEGORY_COLOURS[place % CATEGORY_COLOURS.length];
}

/* Beside the pointer. Without lines, it hides. */
function showTooltip(event, lines) {
  const tooltip = document.getElementById("tooltip");
  tooltip.hidden = !lines;
  if (!lines)
    return;
  fill(tooltip, lines.filter(Boolean).map(line => element("p", {}, line)));
  const place = (at, size, limit) => {
    const after = at + TOOLTIP_GAP, before = Math.max(at - TOOLTIP_GAP - size, 0);
    return `${after + size < limit ? after : before}px`;
  };
  tooltip.style.left = "0";
  tooltip.style.left = place(event.clientX, tooltip.offsetWidth, innerWidth - TOOLTIP_GAP);
  tooltip.style.top = place(event.clientY, tooltip.offsetHeight, innerHeight);
}
