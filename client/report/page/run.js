// The report of one run.

const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** For a colour. The text comes from a file, so only a plain word will do. */
const toneOf = (run) => (run.verdict ?? run.state ?? '').replace(/\W/g, '');

function verdictBox(run) {
  const reason = run.verdict ? run.verdict_reason : run.message;
  return el(
    `div.verdict.${toneOf(run)}`,
    el(
      'p',
      el('strong', capital(run.verdict ?? run.state ?? '')),
      reason && [': ', prose(reason)],
      '.',
    ),
    run.verdict &&
      run.state !== 'succeeded' &&
      el('p', `The job ${run.state === 'failed' ? '' : 'was '}${run.state}. ${run.message ?? ''}`),
    run.advice && el('p', el('span.faint', 'Next: '), prose(run.advice)),
  );
}

/** To the digit that its standard error leaves sure, and one more. */
function estimate(value, error) {
  if (value == null) return '–';
  const places = 1 - Math.floor(Math.log10(error));
  if (places >= 0 && places <= 6 && Math.abs(value) < 1e6)
    return [el('span.whole', minus(value.toFixed(places))), ' ± ', error.toFixed(places)];
  const sure =
    error > 0 && value
      ? Math.floor(Math.log10(Math.abs(value))) - Math.floor(Math.log10(error))
      : 6;
  const digits = Math.min(Math.max(sure + 2, 2), 12);
  return [scientific(value, digits), error > 0 && [' ± ', scientific(error)]];
}

function headline(run) {
  const constants = Object.entries(run.fitted ?? {}).map(([name, value]) => [
    `fitted ${name}`,
    estimate(value, run.standard_errors?.[name]),
  ]);
  return [
    tiles([
      ['estimated relative error', scientific(run.estimated_error)],
      ...Object.entries(run.l2re ?? {}).map(([field, error]) => [
        `relative error of ${field}`,
        scientific(error),
      ]),
      ['loss', scientific(run.loss)],
      ['time', duration(run.seconds)],
    ]),
    constants.length > 0 && tiles(constants),
  ];
}

function shareBar(share) {
  if (!Number.isFinite(share)) return null;
  const bar = el('i');
  bar.style.width = `${100 * share}%`;
  return el('span.whole', el('span.share', bar), `${(100 * share).toFixed(0)}%`);
}

function problemSection({ problem, plan }, history) {
  const keys = ['domain', 'parameters', 'unknowns', 'define', 'fit', 'reference'];
  const periodic = plan.fields
    .filter((f) => f.periodic.length)
    .map((f) => `${f.name} in ${f.periodic.join(', ')}`);
  const entries = [...keys.map((key) => [key, problem[key]]), ['periodic', periodic]].filter(
    ([, lines]) => lines.length,
  );
  const shares = history.terms.map(({ values }) => values.at(-1));
  const total = shares.reduce((sum, share) => sum + share, 0);
  return section(
    'The problem, as it was read',
    null,
    el(
      'dl',
      entries.map(([key, lines]) => [
        el('dt', key),
        el(
          'dd',
          lines.map((line) => el('code', line)),
        ),
      ]),
    ),
    table(
      ['term', 'where it holds', 'share of the last loss'],
      plan.terms.map((term, t) => [el('code', term.text), term.place, shareBar(shares[t] / total)]),
    ),
    plan.notes.map((note) =>
      el('div.verdict.unconverged', el('p', el('strong', 'Note'), ': ', prose(note))),
    ),
  );
}

function coefficientsSection(coefficients) {
  const rows = Object.entries(coefficients ?? {}).flatMap(([field, monomials]) =>
    Object.entries(monomials).map(([monomial, value]) => [
      field,
      el('code', monomial),
      scientific(value, 12),
    ]),
  );
  const all = table(['unknown', 'monomial', 'coefficient'], rows);
  return section(
    'Coefficients',
    null,
    rows.length > 12 ? el('details', el('summary', `${count(rows.length)} monomials`), all) : all,
  );
}

function runPage({ run: files, job, inspection, fault }) {
  const run = readRun(files);
  const title = run.name || run.folder;
  const parts = [
    el('h1', title),
    el('p.faint', [run.description, run.id && `job ${run.id}`].filter(Boolean).join(' · ')),
    verdictBox(run),
    ...headline(run),
    fault && el('p.faint', `The problem and its fields could not be drawn: ${fault}`),
    inspection && problemSection(inspection, run.history),
  ];
  const layers = inspection ? Layer.all(inspection) : [];
  const view =
    layers.length > 0 && new Viewpoint(inspection.rasters[0].axes, inspection.plan.variables);
  if (view) {
    const tables = inspection.comparisons.map(readComparison);
    parts.push(
      fieldSections(
        view,
        layers,
        tables.filter(({ reference }) => reference),
      ),
      dataSection(
        view,
        tables.filter(({ reference }) => !reference),
        layers,
      ),
    );
  }
  parts.push(
    coefficientsSection(run.coefficients),
    trainingSection(run),
    view && stagesSection(view, layers, run.stages),
    spectraSection(run.densities),
    job && el('details', el('summary', 'The job, with every default filled in'), el('pre', job)),
  );
  return { title, parts };
}
