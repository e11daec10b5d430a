// The page's elements. Strings become text nodes, never markup, so users' text stays text.

/** `kind` is a tag, perhaps with classes: "p.faint". Null and false children are left out. */
function el(kind, ...children) {
  const [tag, ...classes] = kind.split('.');
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(' ');
  element.append(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return element;
}

/** Nothing, if there is nothing to show. */
function section(title, intro, ...parts) {
  const shown = parts.flat().filter(Boolean);
  if (!shown.length) return null;
  return el('section', el('h2', title), intro && el('p.faint', prose(intro)), shown);
}

/** Text in which `backquotes` mark code. */
function prose(text) {
  return text.split('`').map((part, i) => (i % 2 ? el('code', part) : part));
}

/** A column with nothing in it is left out. */
function table(headings, rows) {
  if (!rows.length) return null;
  const filled = (_, c) => rows.some((row) => row[c] != null && row[c] !== '');
  const line = (tag, cells) =>
    el(
      'tr',
      cells.filter(filled).map((cell) => el(tag, cell)),
    );
  const body = el('tbody');
  for (const row of rows) body.append(line('td', row));
  return el('div.scroll', el('table', el('thead', line('th', headings)), body));
}

/** From pairs of a label and a value, of which those without a value are left out. */
function tiles(pairs) {
  const shown = pairs.filter(([, value]) => value != null);
  return el(
    'div.tiles',
    shown.map(([label, value]) => el('div', el('span', label), el('b', value))),
  );
}

const minus = (text) => String(text).replace(/^-/, '−');

/** As 1.2 × 10⁻⁴; nothing for a missing value. */
function scientific(value, digits = 2) {
  if (!Number.isFinite(value)) return null;
  const [mantissa, exponent] = value.toExponential(digits - 1).split('e');
  if (exponent >= -1 && exponent < digits)
    return el('span.whole', minus(value.toPrecision(digits)));
  return el('span.whole', `${minus(mantissa)} × 10`, el('sup', minus(Number(exponent))));
}

const short = (value, digits = 4) => minus(Number(value.toPrecision(digits)));

const count = (value) => Number(value).toLocaleString('en');

function duration(seconds) {
  if (seconds == null) return null;
  return seconds < 120 ? `${short(seconds, 2)}\u00a0s` : `${short(seconds / 60, 3)}\u00a0min`;
}
