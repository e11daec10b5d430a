// Figures, in one style.

// Okabe and Ito's colours, which the colour-blind can tell apart.
const COLORS = [
  '#0072b2',
  '#d55e00',
  '#009e73',
  '#cc79a7',
  '#e69f00',
  '#56b4e9',
  '#6b4fa0',
  '#555555',
];
const SYMBOLS = ['circle', 'square', 'diamond', 'triangle-up', 'triangle-down'];
const INK = '#1c2430';
const GREY = '#8792a0';
const scale = (...colors) => colors.map((color, i) => [i / (colors.length - 1), color]);
const DIVERGING = scale(
  '#114781',
  '#3a8ac0',
  '#a7d0e4',
  '#f7f4f0',
  '#f6b799',
  '#d1543f',
  '#7c0a22',
);
const HEAT = scale('#fdf6e3', '#fbd7a1', '#f7a072', '#e0605e', '#a8327d', '#5d177f', '#160b39');

const colorOf = (index) => COLORS[index % COLORS.length];

/** Plotly reads tags in its labels, and %{...} in its templates. */
function label(text, most = 48) {
  const cut = [...text].length > most ? `${[...text].slice(0, most - 1).join('')}…` : text;
  return cut.replace(/[&<>%$]/g, (c) => `&#${c.charCodeAt(0)};`);
}

function axis(title, options = {}) {
  return {
    title: { text: label(title), standoff: 8 },
    automargin: true,
    exponentformat: 'power',
    gridcolor: '#edf0f3',
    linecolor: GREY,
    tickcolor: GREY,
    ticks: 'outside',
    ticklen: 4,
    showline: true,
    zeroline: false,
    ...options,
  };
}

/** Its ticks are whole decades or, if `values` span too few, also 2 and 5 times those. */
function logAxis(title, values) {
  const [least, greatest] = extent(values.map(Math.log10));
  const span = greatest - least;
  if (span > 2) return axis(title, { type: 'log', dtick: Math.ceil(span / 7), minexponent: 1 });
  return axis(title, { type: 'log', tickformat: '.3~g', ...(span > 0.7 && { dtick: 'D2' }) });
}

function curve(x, y, name, line) {
  const mode = x.length < 2 ? 'markers' : 'lines';
  return {
    x,
    y,
    name: label(name),
    mode,
    line: { width: 2, ...line },
    marker: { color: line.color },
  };
}

/** A logarithmic axis has no place for zero, so a curve is broken there. */
const sizes = (values) => values.map((value) => Math.abs(value) || null);

function colorbar(options = {}) {
  return { thickness: 12, outlinewidth: 0, xpad: 6, ypad: 0, exponentformat: 'power', ...options };
}

/** Centred on zero if the values lie well to both sides of it. */
function linearColors(values) {
  const [least, greatest] = extent(values);
  const size = Math.max(-least, greatest);
  if (Math.min(-least, greatest) > size / 4)
    return { range: [-size, size], colorscale: DIVERGING, colorbar: colorbar() };
  return { range: [least, greatest], colorscale: 'Viridis', colorbar: colorbar() };
}

const decades = (value) => Math.log10(Math.max(Math.abs(value), 1e-45));

/** For `decades` of the values. Zeros, and a few huge values at a singular point, are off the scale. */
function logColors(values) {
  const sorted = Float32Array.from(values)
    .filter((v) => Number.isFinite(v) && v !== 0)
    .map(decades)
    .sort();
  const quantile = (share) => sorted[Math.floor(share * (sorted.length - 1))] ?? 0;
  const top = Math.min(quantile(1), quantile(0.995) + 2);
  const bottom = Math.min(quantile(0.05), top - 2.1);
  const tickvals = [];
  for (let d = Math.floor(top); d >= bottom; d -= Math.ceil((top - bottom) / 7)) tickvals.push(d);
  const ticktext = tickvals.map((d) => `10<sup>${minus(d)}</sup>`);
  return { range: [bottom, top], colorscale: HEAT, colorbar: colorbar({ tickvals, ticktext }) };
}

const drawings = [];

/**
 * `make` returns the traces, the layout and perhaps a note for the caption. It is called once the
 * figure is on the page, and again at each `redraw()`. A `key` that repeats saves the drawing.
 */
function figure(caption, make) {
  const [note, plot] = [el('span.faint'), el('div.plot')];
  const element = el('figure', el('figcaption', caption, ' ', note), plot);
  let key;
  element.redraw = () => {
    const made = make();
    if (made.key && made.key === key) return;
    key = made.key;
    note.textContent = made.note ?? '';
    element.firstChild.title = element.firstChild.textContent;
    const layout = {
      font: { family: getComputedStyle(plot).fontFamily, size: 12, color: INK },
      margin: { l: 56, r: 12, t: 22, b: 44 },
      legend: { orientation: 'h', x: 0, y: 0, yref: 'container', yanchor: 'bottom' },
      hoverlabel: { namelength: -1 },
      hovermode: 'closest',
      ...made.layout,
    };
    return Plotly.react(plot, made.traces, layout, {
      responsive: true,
      displaylogo: false,
      modeBarButtons: [['toImage', 'zoom2d', 'pan2d', 'resetScale2d']],
      toImageButtonOptions: { format: 'svg', filename: 'figure' },
    });
  };
  drawings.push(element);
  return element;
}

/** Nothing, if there are none. */
function figures(list, kind = 'div.figures') {
  return list.some(Boolean) ? el(kind, list) : null;
}

/** From the top, so that the page can be read meanwhile. */
async function drawAll() {
  for (const drawing of drawings) {
    await drawing.redraw();
    await new Promise((resolve) => setTimeout(resolve));
  }
}
