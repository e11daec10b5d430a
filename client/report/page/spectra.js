// Spectral densities of the Hessian, on an axis that is logarithmic to both sides of zero.

const SHOWN_DECADES = 6; // Of the narrowest spectrum.
const KERNEL_DECADES = 0.06;
const LEAST_DENSITY = 1e-7;

/** `curves` are one matrix's plain density, and perhaps its preconditioned one. */
function densityFigure(caption, curves) {
  const radii = curves.map(
    ({ nodes }) => extent(nodes.map(({ eigenvalue }) => Math.abs(eigenvalue)))[1],
  );
  const floor = Math.ceil(Math.log10(Math.min(...radii.filter(Boolean), 1e300))) - SHOWN_DECADES;
  const place = (value) => Math.asinh(value / 10 ** floor / 2) / Math.LN10; // Signed decades above the floor.
  const [left, right] = extent([
    0,
    ...curves.flatMap(({ nodes }) => nodes.map((node) => place(node.eigenvalue))),
  ]);
  const x = Array.from({ length: 800 }, (_, i) => left - 0.5 + ((right - left + 1) * i) / 799);

  const traces = curves.map(({ nodes, preconditioned }, c) => {
    const places = nodes.map((node) => place(node.eigenvalue));
    const y = x.map((at) =>
      nodes.reduce(
        (sum, { weight }, n) =>
          sum + weight * Math.exp(-(((at - places[n]) / KERNEL_DECADES) ** 2) / 2),
        0,
      ),
    );
    const density = y.map((sum) =>
      Math.max(sum / KERNEL_DECADES / Math.sqrt(2 * Math.PI), LEAST_DENSITY / 10),
    );
    const title = `${preconditioned ? 'preconditioned by L-BFGS' : 'Hessian'}, |λ| ≤ ${radii[c].toPrecision(2)}`;
    return {
      ...curve(x, density, title, { color: COLORS[+preconditioned], width: 1.5 }),
      hoverinfo: 'name+y',
    };
  });

  const stride = Math.max(2, Math.ceil((right - left) / 8));
  const tickvals = [];
  for (let d = Math.ceil((left - 0.5) / stride) * stride; d <= right + 0.5; d += stride)
    tickvals.push(d);
  const ticktext = tickvals.map((d) =>
    d ? `${d < 0 ? '−' : ''}10<sup>${minus(floor + Math.abs(d))}</sup>` : '0',
  );
  const yaxis = {
    ...logAxis('share per decade', [LEAST_DENSITY, 10]),
    range: [Math.log10(LEAST_DENSITY), 1],
  };
  return figure(caption, () => ({
    traces,
    layout: { xaxis: axis('eigenvalue λ', { tickvals, ticktext }), yaxis, showlegend: true },
  }));
}

const SPECTRA_INTRO =
  'The farther the largest eigenvalues stand from the bulk, the worse the loss is conditioned.';

/** A figure for the whole loss, and one for each term. */
function spectraSection(densities) {
  const panels = [...groupBy(densities, ({ term }) => term)].map(([term, pair]) =>
    densityFigure(term === 'loss' ? 'The whole loss' : el('code', term), pair),
  );
  return section(
    `Spectra of the Hessian after stage ${densities[0]?.stage}`,
    SPECTRA_INTRO,
    figures(panels),
  );
}

/** A figure for each run's whole loss. */
function comparedSpectraSection(runs) {
  const panels = runs
    .filter(({ densities }) => densities.length)
    .map(({ title, densities }) =>
      densityFigure(
        title,
        densities.filter(({ term }) => term === 'loss'),
      ),
    );
  return section('Spectra of the Hessian', SPECTRA_INTRO, figures(panels));
}
