// Which slice of the domain the figures show, and the controls that choose it.

function choice(title, options, chosen, onChange) {
  const select = el(
    'select',
    options.map((option) => new Option(option, option, false, option === chosen)),
  );
  select.onchange = () => onChange(select.value);
  return el('label', title, select);
}

class Viewpoint {
  /** `axes` are those of the fields' raster, and `variables` the plan's. */
  constructor(axes, variables) {
    this.axes = axes.filter(({ values }) => values.length > 1);
    this.order = this.axes.map(({ variable }) => variable); // The first two are a map's sides.
    this.time = variables.find((v) => v.time)?.name;
    this.space = variables.filter((v) => !v.time && !v.parameter).map((v) => v.name);
    this.position = new Map(
      axes.map(({ variable, values }) => [variable, values[values.length >> 1]]),
    );
    this.figures = [];
    this.bar = el('div.controls');
    // Time windows that grow so much mean a solution on many scales.
    const line = this.axes[0].values;
    this.mayBeLogarithmic = this.axes.length === 1 && line[0] >= 0;
    this.logarithmic =
      this.mayBeLogarithmic && line.at(-1) - line.at(-2) > 300 * (line[1] - line[0]);
    this.layOut();
  }

  /** A figure that follows the controls. */
  figure(caption, make) {
    this.figures.push(figure(caption, make));
    return this.figures.at(-1);
  }

  /** The variables to draw a layer against: one or two. */
  sides(layer) {
    return this.order.filter((variable) => layer.free.includes(variable)).slice(0, 2);
  }

  redraw() {
    cancelAnimationFrame(this.request);
    this.request = requestAnimationFrame(() => this.figures.forEach((f) => f.redraw()));
  }

  layOut() {
    const { order } = this;
    const side = (title, place) =>
      choice(title, order, order[place], (variable) => {
        order[order.indexOf(variable)] = order[place];
        order[place] = variable;
        this.layOut();
        this.redraw();
      });
    const controls = this.axes
      .filter(({ variable }) => variable !== order[0])
      .map((a) => this.slider(a));
    if (order.length > 1) controls.push(side('across', 0));
    if (order.length > 2) controls.push(side('up', 1));
    if (this.mayBeLogarithmic) controls.push(this.logarithmSwitch());
    this.bar.replaceChildren(...controls);
  }

  slider({ variable, values }) {
    const output = el('output');
    const input = Object.assign(el('input'), { type: 'range', max: values.length - 1 });
    const show = () => (output.textContent = `${variable} = ${short(this.position.get(variable))}`);
    input.value = nearest(values, this.position.get(variable));
    input.oninput = () => {
      this.position.set(variable, values[input.value]);
      show();
      this.redraw();
    };
    show();
    return el('label', output, input);
  }

  logarithmSwitch() {
    const input = Object.assign(el('input'), { type: 'checkbox', checked: this.logarithmic });
    input.onchange = () => {
      this.logarithmic = input.checked;
      this.redraw();
    };
    return el('label', input, `logarithmic ${this.order[0]}`);
  }

  lineAxis(variable, values) {
    return this.logarithmic ? logAxis(variable, values) : axis(variable);
  }

  /** Two variables of space get one scale, unless that would leave a sliver. */
  mapAxes([across, up], x, y) {
    const [xrange, yrange] = [extent(x), extent(y)];
    const aspect = (xrange[1] - xrange[0]) / (yrange[1] - yrange[0]);
    const equal =
      this.space.includes(across) && this.space.includes(up) && aspect < 6 && aspect > 1 / 4;
    const options = { showgrid: false, mirror: true, constrain: 'domain' };
    return {
      xaxis: axis(across, { ...options, range: xrange }),
      yaxis: axis(up, { ...options, range: yrange, ...(equal && { scaleanchor: 'x' }) }),
    };
  }
}
