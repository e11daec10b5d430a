// The solution, and where its error and the residuals lie.

function padded([least, greatest]) {
  const margin = (greatest - least || Math.abs(least) || 1) / 20;
  return [least - margin, greatest + margin];
}

function heatmap(view, layer, colors, transform = (value) => value) {
  const sides = view.sides(layer);
  const { x, y, rows, held } = layer.slice(sides, view.position);
  const {
    range: [zmin, zmax],
    colorscale,
    colorbar,
  } = colors;
  const trace = {
    type: 'heatmap',
    x,
    y,
    zmin,
    zmax,
    colorscale,
    colorbar,
    z: rows.map((row) => row.map(transform)),
    zsmooth: 'best',
    customdata: rows,
    hoverongaps: false,
    hovertemplate: `%{customdata:.5g} at ${label(sides[0])} = %{x:.4g}, ${label(sides[1])} = %{y:.4g}<extra></extra>`,
  };
  return {
    traces: [trace],
    layout: view.mapAxes(sides, x, y),
    note: held,
    key: `${sides} ${held}`,
  };
}

/** With a line where the curve beside it is taken. */
function fieldMap(view, field) {
  const colors = linearColors(field.values);
  return view.figure(field.name, () => {
    const made = heatmap(view, field, colors);
    const y = view.position.get(view.sides(field)[1]);
    const line = { color: INK, width: 1, dash: 'dot' };
    made.layout.shapes = [{ type: 'line', xref: 'x domain', x0: 0, x1: 1, y0: y, y1: y, line }];
    return { ...made, key: `${made.key} ${y}` };
  });
}

/** Its axis spans every slice, so that slices can be compared. */
function fieldCurve(view, field, error) {
  const truth = error ? field.values.map((value, i) => value - error.values[i]) : [];
  const range = padded(extent([...extent(field.values), ...extent(truth)]));
  return view.figure(field.name, () => {
    const [across] = view.sides(field);
    const {
      x,
      rows: [y],
      held,
    } = field.slice([across], view.position);
    const traces = [curve(x, y, 'model', { color: COLORS[0], width: 2.5 })];
    if (error) {
      const [gap] = error.slice([across], view.position).rows;
      traces.push(
        curve(
          x,
          y.map((value, i) => value - gap[i]),
          'reference',
          { color: COLORS[4], dash: 'dash', width: 1.5 },
        ),
      );
    }
    return {
      traces,
      layout: { xaxis: view.lineAxis(across, x), yaxis: axis(field.name, { range }) },
      note: held,
    };
  });
}

/** The size of an error or a residual, on a logarithmic scale: `colors`, if figures share one. */
function magnitude(view, layer, colors = logColors(layer.values)) {
  if (layer.free.length > 1) return () => heatmap(view, layer, colors, decades);
  return () => {
    const [across] = layer.free;
    const {
      x,
      rows: [values],
      held,
    } = layer.slice([across], view.position);
    const [bottom, top] = colors.range;
    const yaxis = { ...logAxis('', [10 ** bottom, 10 ** top]), range: [bottom - 0.5, top + 0.5] };
    const traces = [
      curve(x, sizes(values), '', { color: COLORS[layer.kind === 'residual' ? 2 : 1], width: 1.2 }),
    ];
    return { traces, layout: { xaxis: view.lineAxis(across, x), yaxis }, note: held };
  };
}

/** The solution and its faults share one element, at whose top the controls stay in sight. */
function fieldSections(view, layers, references) {
  const ofKind = (kind) =>
    layers.filter((l) => l.kind === kind && l.stage === undefined && l.free.length);
  const errors = ofKind('error');
  // Those with a map come first, so that each has a row to itself.
  const fields = ofKind('field').sort((a, b) => (b.free.length > 1) - (a.free.length > 1));
  const solution = fields.flatMap((field) => [
    field.free.length > 1 && fieldMap(view, field),
    fieldCurve(
      view,
      field,
      errors.find(({ name }) => name === field.name),
    ),
  ]);
  const faults = [
    ...errors.map((error) => view.figure(`Error of ${error.name}`, magnitude(view, error))),
    ...references.map((reference) => referenceFigure(view, reference)),
    ...ofKind('residual').map((residual) =>
      view.figure(['Residual of ', el('code', residual.name)], magnitude(view, residual)),
    ),
  ];
  const intro =
    (errors.length || references.length ? 'An error is |model − reference|. ' : '') +
    'A residual is |left side − right side|, unweighted, in its equation’s own units.';
  const shown = section('Solution', null, view.bar.hasChildNodes() && view.bar, figures(solution));
  shown.append(...(section('Where it is least exact', intro, figures(faults))?.children ?? []));
  return shown;
}

/** A row for each field, on one scale. */
function stagesSection(view, layers, stages) {
  const unchanged = ({ kind, values }) => kind === 'change' && !values.some(Boolean);
  const staged = layers.filter((l) => l.stage !== undefined && l.free.length && !unchanged(l));
  const rows = [...groupBy(staged, ({ name }) => name).values()].map((row) => {
    const colors = logColors(row.flatMap(({ values }) => [...values]));
    const element = figures(
      row.map((layer) => {
        const what = layer.kind === 'error' ? 'Error' : 'Change';
        return figure(
          `${what} of ${layer.name} after ${stageName(stages[layer.stage])}`,
          magnitude(view, layer, colors),
        );
      }),
      `div.figures${row.length > 2 ? '.small' : ''}`,
    );
    element.style.setProperty('--across', row.length === 3 ? 3 : 2);
    return element;
  });
  const changes = staged.some(({ kind }) => kind === 'change');
  return section(
    'At the end of each stage',
    changes &&
      'Where no formula gives the reference, this shows the change that was still to come: |stage’s model − last model|.',
    rows,
  );
}
