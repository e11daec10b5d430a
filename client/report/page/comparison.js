// The report of several runs, or of sweeps.

const MOST_NAMED_RUNS = 12;

/** A sweep's runs that have no folder are known only from its table. */
function runsOf({ folder, table: text, runs }, alone) {
  const read = new Map(runs.map((files) => [files.folder, readRun(files)]));
  if (!text) return [...read.values()].map((run) => ({ ...run, title: folder, keys: new Map() }));
  const csv = readCsv(text);
  const first = csv.headings.lastIndexOf('run');
  return csv.rows.map((row) => {
    const cell = (heading) => row[csv.headings.lastIndexOf(heading)];
    const name = `run-${row[first]}`;
    const summary = JSON.stringify({ state: cell('state'), message: cell('message') });
    const keys = new Map(csv.headings.slice(0, first).map((key, k) => [key, row[k]]));
    return {
      ...(read.get(name) ?? readRun({ summary })),
      title: alone ? name : `${folder}/${name}`,
      keys,
    };
  });
}

/** Such as "Adam + L-BFGS". */
function method({ stages }) {
  if (stages[0]?.phase) return 'default recipe';
  return stages
    .map(stageName)
    .filter((name, s, names) => name !== names[s - 1])
    .join(' + ');
}

const differ = (runs, of) => unique(runs.map(of)).length > 1;

/** Gives each run its `series`, `color` and `symbol`. Returns the keys that are left to draw against. */
function classify(runs) {
  const varied = unique(runs.flatMap((run) => [...run.keys.keys()])).filter(
    (key) => key !== 'seed',
  );
  const width = (run) => !run.stages[0]?.phase && run.description?.match(/^\d+ x (\d+)/)?.[1];
  if (!varied.some((key) => key.startsWith('model')) && runs.every(width) && differ(runs, width)) {
    for (const run of runs) run.keys.set('width', width(run));
    varied.push('width');
  }
  const traits = [(run) => run.name, method].filter((of) => differ(runs, of));
  // Whole schedules are too long for an axis, and their optimizers tell them apart.
  const keys = varied.filter((key) => !(key === 'schedule' && traits.includes(method)));
  if (!traits.length && keys.length) {
    const key = keys.length > 1 ? keys.pop() : keys[0];
    traits.push((run) => `${key.split('.').at(-1)} = ${run.keys.get(key) ?? '–'}`);
  }
  if (!traits.length) traits.push(runs.length > MOST_NAMED_RUNS ? method : (run) => run.title);
  for (const run of runs) run.series = traits.map((of) => of(run)).join(', ');
  const names = unique(runs.map(({ series }) => series));
  for (const run of runs) {
    const index = names.indexOf(run.series);
    Object.assign(run, { color: colorOf(index), symbol: SYMBOLS[index % SYMBOLS.length] });
  }
  return keys;
}

const bySeries = (runs) => [...groupBy(runs, ({ series }) => series)];

function runDots(runs, x, y) {
  const text = runs.map((run) =>
    label([run.title, ...[...run.keys].map((pair) => pair.join('='))].join(' '), 100),
  );
  const [{ series, color, symbol }] = runs;
  // Open, since runs often coincide.
  const trace = dots(runs.map(x), runs.map(y), series, {
    color,
    symbol: `${symbol}-open`,
    line: { width: 1.8 },
  });
  return { ...trace, text, legendgroup: trace.name };
}

function errorAgainst(runs, cost, error) {
  const [xaxis, yaxis] = [cost, error].map(({ title, of }) =>
    logAxis(title.toLowerCase(), runs.map(of)),
  );
  const traces = bySeries(runs).map(([, members]) => runDots(members, cost.of, error.of));
  return figure(`${error.title} against ${cost.title.toLowerCase()}`, () => ({
    traces,
    layout: { xaxis, yaxis, showlegend: true },
  }));
}

function median(values) {
  const sorted = values.map((value) => value ?? Infinity).sort((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

function measureByKey(all, key, measure) {
  const runs = all.filter((run) => run.keys.has(key));
  const values = unique(runs.map((run) => run.keys.get(key)));
  if (values.every((value) => Number.isFinite(+value))) values.sort((a, b) => a - b);
  const place = (run) => values.indexOf(run.keys.get(key));
  const series = bySeries(runs);
  // Series that are the key's own values have one place each, and so share a line.
  const joined = series.every(([, members]) => !differ(members, place))
    ? [['median', runs]]
    : series;
  const medians = joined.map(([name, members]) => {
    const groups = [...groupBy(members, place)].sort(([a], [b]) => a - b);
    const color = members === runs ? GREY : members[0].color;
    const trace = curve(
      groups.map(([x]) => x),
      groups.map(([, group]) => median(group.map(measure.of))),
      name,
      { color },
    );
    return { ...trace, legendgroup: trace.name, showlegend: false };
  });
  const xaxis = axis(key, {
    tickvals: values.map((_, i) => i),
    ticktext: values.map((value) => label(value, 24)),
  });
  return figure(`${measure.title} by ${key.split('.').at(-1)}`, () => ({
    traces: [...medians, ...series.map(([, members]) => runDots(members, place, measure.of))],
    layout: { xaxis, yaxis: logAxis('', runs.map(measure.of)), showlegend: joined === series },
  }));
}

/** A curve for each run: `pick` gives its x and y. */
function historiesFigure(caption, runs, xTitle, pick) {
  const traces = bySeries(runs).flatMap(([name, members]) =>
    members.map((run, m) => ({
      ...curve(...pick(run), name, {
        color: run.color,
        width: runs.length > MOST_NAMED_RUNS ? 1 : 1.6,
      }),
      legendgroup: label(name),
      showlegend: m === 0,
      text: label(run.title),
    })),
  );
  return runs.length > 0 && figure(caption, () => logFigure(traces, xTitle));
}

/** For runs that go on from like beginnings with different optimizers, as NNCG and GD after L-BFGS. */
function lastStageSection(traced) {
  const all = traced.filter(({ stages }) => stages.length > 1 && !stages[0].phase);
  const last = ({ stages }) => stageName(stages.at(-1));
  const before = ({ stages }) => method({ stages: stages.slice(0, -1) });
  const runs = all.filter((run) =>
    all.some((other) => before(other) === before(run) && last(other) !== last(run)),
  );
  const since =
    (measure) =>
    ({ history, stages }) => {
      const start = Math.max(history.stage.indexOf(stages.length - 1) - 1, 0);
      return [
        history.step.slice(start).map((step) => step - history.step[start]),
        history[measure].slice(start),
      ];
    };
  return section(
    `The last stage: ${unique(runs.map(last)).join(' against ')}`,
    null,
    figures([
      historiesFigure('Loss', runs, 'steps since the switch', since('loss')),
      historiesFigure('Norm of the gradient', runs, 'steps since the switch', since('gradient')),
    ]),
  );
}

function runTable(runs) {
  const keys = unique(runs.flatMap((run) => [...run.keys.keys()]));
  const headings = [
    'run',
    ...keys,
    'optimizers',
    'loss',
    'error',
    'estimate',
    'time',
    'verdict',
    'message',
  ];
  return table(
    headings,
    runs.map((run) => [
      el('span.whole', run.title),
      ...keys.map((key) => (run.keys.has(key) ? el('code', run.keys.get(key)) : null)),
      el('span.whole', method(run)),
      scientific(run.loss),
      scientific(worst(run.l2re)),
      scientific(run.estimated_error),
      duration(run.seconds),
      el(`span.badge.${toneOf(run)}`, run.verdict ?? run.state),
      run.message,
    ]),
  );
}

function comparisonPage(groups) {
  const all = groups.flatMap((group) => runsOf(group, groups.length === 1));
  const runs = all.filter(({ state, stages }) => state === 'succeeded' && stages.length);
  const keys = classify(runs);
  const loss = { title: 'Loss', of: (run) => run.loss };
  const error = runs.every((run) => worst(run.l2re) != null)
    ? { title: 'Relative error', of: (run) => worst(run.l2re) }
    : { title: 'Estimated error', of: (run) => run.estimated_error };
  const time = { title: 'Seconds', of: (run) => run.seconds };
  const [best] = runs
    .filter((run) => error.of(run) != null)
    .sort((a, b) => error.of(a) - error.of(b));
  const traced = runs.filter(({ history }) => history.loss.length > 1);
  const title =
    unique(runs.map(({ name }) => name).filter(Boolean))
      .slice(0, 4)
      .join(', ') || groups[0].folder;
  const parts = [
    el('h1', title),
    el('p.faint', `A comparison of the runs in ${groups.map(({ folder }) => folder).join(', ')}`),
    tiles([
      ['runs', count(all.length)],
      ['succeeded', count(runs.length)],
      ['converged', count(runs.filter(({ verdict }) => verdict === 'converged').length)],
      [`least ${error.title.toLowerCase()} (${best?.title})`, best && scientific(error.of(best))],
    ]),
    section(
      'Loss, error and cost',
      'Each dot is a run that succeeded.',
      runs.length > 0 && figures([loss, time].map((cost) => errorAgainst(runs, cost, error))),
    ),
    section(
      'By setting',
      'Lines join the medians.',
      figures(
        keys.flatMap((key) => [loss, error].map((measure) => measureByKey(runs, key, measure))),
      ),
    ),
    section(
      'Training',
      null,
      figures([
        historiesFigure('Loss by step', traced, 'step', ({ history }) => [
          history.step,
          history.loss,
        ]),
        historiesFigure('Loss by time', traced, 'seconds', ({ history }) => [
          history.seconds,
          history.loss,
        ]),
      ]),
    ),
    lastStageSection(traced),
    comparedSpectraSection(all),
    section('Runs', null, runTable(all)),
  ];
  return { title, parts };
}
