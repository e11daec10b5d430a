// Tables beside the model: data against the fit, and references.

/** Adds the misfits, and the variables that vary in the table. */
function readComparison(comparison) {
  const [given, model] = [comparison.given, comparison.model].map((values) => values.map(Number));
  const varying = comparison.points.filter(({ values }) =>
    values.some((value) => value !== values[0]),
  );
  const rows = Number(comparison.rows);
  return {
    ...comparison,
    given,
    model,
    misfit: model.map((value, i) => value - given[i]),
    sides: varying.length ? varying : comparison.points.slice(0, 1),
    note: given.length < rows ? `${count(given.length)} of ${count(rows)} rows` : '',
  };
}

function dots(x, y, name, marker) {
  const size = x.length > 1000 ? 4 : x.length > 100 ? 6 : 8;
  return { x, y, name: label(name), mode: 'markers', marker: { size, ...marker } };
}

/** The rows in the plane of their first two variables, coloured by `shades`. */
function dotMap(
  view,
  { sides: [across, up], misfit, note },
  shades,
  { range: [cmin, cmax], colorscale, colorbar },
) {
  const line = { width: misfit.length > 1000 ? 0 : 0.5, color: GREY };
  const trace = dots(across.values, up.values, '', {
    color: shades,
    cmin,
    cmax,
    colorscale,
    colorbar,
    line,
  });
  Object.assign(trace, {
    customdata: misfit,
    hovertemplate: '%{customdata:.3g} at (%{x:.4g}, %{y:.4g})<extra></extra>',
  });
  const layout = view.mapAxes(
    [across.variable, up.variable],
    padded(extent(across.values)),
    padded(extent(up.values)),
  );
  return { traces: [trace], layout, note };
}

function referenceFigure(view, reference) {
  const {
    name,
    sides: [across, up],
    misfit,
    note,
  } = reference;
  return view.figure(`Error of ${name}`, () => {
    if (up) return dotMap(view, reference, misfit.map(decades), logColors(misfit));
    const errors = sizes(misfit);
    const layout = {
      xaxis: view.lineAxis(across.variable, across.values),
      yaxis: logAxis('', errors),
    };
    return { traces: [dots(across.values, errors, '', { color: COLORS[1] })], layout, note };
  });
}

function errorBars(sigma) {
  return {
    type: 'data',
    array: sigma,
    visible: sigma.length > 0,
    color: '#b9c1cb',
    thickness: 1,
    width: 0,
  };
}

/** The fit is drawn between the rows too, if what was measured is a field of that one variable. */
function fitAlongLine({ name, sides: [{ variable, values }], given, model, sigma, note }, fields) {
  const field = fields.find(
    (f) => name.startsWith(`${f.name} in `) && f.axes.length === 1 && f.axis(variable),
  );
  const order = values.map((_, i) => i).sort((a, b) => values[a] - values[b]);
  const [x, y] = field
    ? [field.axes[0].values, field.values]
    : [values, model].map((v) => order.map((i) => v[i]));
  const traces = [
    {
      ...dots(values, given, 'data', { color: INK, symbol: 'circle-open' }),
      error_y: errorBars(sigma),
    },
    curve(x, y, 'fit', { color: COLORS[0] }),
  ];
  return { traces, layout: { xaxis: axis(variable), yaxis: axis('') }, note };
}

function fitAgainstData({ given, model, sigma, note }) {
  const ends = extent([...given, ...model]);
  const traces = [
    curve(ends, ends, 'equal', { color: GREY, width: 1 }),
    { ...dots(model, given, '', { color: COLORS[0], opacity: 0.75 }), error_y: errorBars(sigma) },
  ];
  return { traces, layout: { xaxis: axis('fit'), yaxis: axis('data'), showlegend: false }, note };
}

function misfitFigure(view, data) {
  const {
    sides: [across, up],
    sigma,
    note,
  } = data;
  const misfit = data.misfit.map((value, i) => value / (sigma[i] ?? 1));
  return figure(sigma.length ? '(fit − data) / σ' : 'fit − data', () => {
    const [, size] = extent(misfit.map(Math.abs));
    const colors = { range: [-size, size], colorscale: DIVERGING, colorbar: colorbar() };
    if (up) return dotMap(view, { ...data, misfit }, misfit, colors);
    const layout = {
      xaxis: axis(across.variable),
      yaxis: axis('', { zeroline: true, zerolinecolor: GREY }),
    };
    return { traces: [dots(across.values, misfit, '', { color: COLORS[1] })], layout, note };
  });
}

function dataSection(view, tables, layers) {
  const fields = layers.filter(({ kind }) => kind === 'field');
  const pairs = tables.flatMap((data) => [
    figure(data.name, () =>
      data.sides.length > 1 ? fitAgainstData(data) : fitAlongLine(data, fields),
    ),
    misfitFigure(view, data),
  ]);
  return section(
    'Data against the fit',
    'A misfit that shows a pattern is more than noise.',
    figures(pairs),
  );
}
