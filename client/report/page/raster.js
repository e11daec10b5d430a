// Quantities on the rasters of pinnion.v1.Inspection.

/** The least and the greatest of the finite values. */
function extent(values) {
  let [least, greatest] = [Infinity, -Infinity];
  for (const value of values) {
    if (Number.isFinite(value))
      [least, greatest] = [Math.min(least, value), Math.max(greatest, value)];
  }
  return [least, greatest];
}

function nearest(values, target) {
  return values.reduce(
    (best, value, i) => (Math.abs(value - target) < Math.abs(values[best] - target) ? i : best),
    0,
  );
}

class Layer {
  /** The first axis runs fastest. */
  constructor(axes, values, about) {
    Object.assign(this, about, { axes, values });
  }

  static all(inspection) {
    return inspection.rasters.flatMap(({ axes, layers }) =>
      layers.map(({ kind, name, stage, values }) => {
        const text = atob(values);
        const bytes = new Uint8Array(text.length).map((_, i) => text.charCodeAt(i));
        const about = { kind: kind.replace('LAYER_KIND_', '').toLowerCase(), name, stage };
        const layer = new Layer(axes, new Float32Array(bytes.buffer), about);
        const field =
          about.kind !== 'residual' && inspection.plan.fields.find((f) => f.name === name);
        return field ? layer.only(field.variables) : layer;
      }),
    );
  }

  axis(variable) {
    return this.axes.find((axis) => axis.variable === variable);
  }

  /** The variables along which it has more than one value. */
  get free() {
    return this.axes.filter((axis) => axis.values.length > 1).map((axis) => axis.variable);
  }

  stride(variable) {
    const before = this.axes.slice(0, this.axes.indexOf(this.axis(variable)));
    return before.reduce((product, axis) => product * axis.values.length, 1);
  }

  /** Without the other axes. It is constant along them, but for blanks outside the domain. */
  only(variables) {
    const other = this.axes.find((axis) => !variables.includes(axis.variable));
    if (!other) return this;
    const [stride, size] = [this.stride(other.variable), other.values.length];
    const values = new Float32Array(this.values.length / size).fill(NaN);
    this.values.forEach((value, i) => {
      if (!Number.isNaN(value))
        values[Math.floor(i / stride / size) * stride + (i % stride)] = value;
    });
    const { kind, name, stage } = this;
    return new Layer(
      this.axes.filter((axis) => axis !== other),
      values,
      { kind, name, stage },
    ).only(variables);
  }

  /**
   * Rows of values along `across`, one for each value of `up` if that is given. The other variables
   * are held as near as they can be to the map `position`, and `held` says where that is.
   */
  slice([across, up], position) {
    let origin = 0;
    const held = [];
    for (const { variable, values } of this.axes) {
      if (variable === across || variable === up) continue;
      const index = nearest(values, position.get(variable));
      origin += index * this.stride(variable);
      held.push(`${variable} = ${short(values[index])}`);
    }
    const [x, y] = [this.axis(across).values, this.axis(up)?.values];
    const [dx, dy] = [this.stride(across), up ? this.stride(up) : 0];
    const rows = (y ?? [0]).map((_, j) => x.map((_, i) => this.values[origin + i * dx + j * dy]));
    return { x, y, rows, held: held.length ? `at ${held.join(', ')}` : '' };
  }
}
