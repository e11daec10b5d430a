// How the loss and the error fell.

/** Curves over `x`, on a logarithmic scale. */
function logFigure(traces, xTitle, layout = {}) {
  const yaxis = logAxis(
    '',
    traces.flatMap(({ y }) => y),
  );
  return {
    traces,
    layout: { xaxis: axis(xTitle, { exponentformat: 'none' }), yaxis, showlegend: true, ...layout },
  };
}

/** A line at each change of stage, and the names that have room. */
function stageMarks({ history, stages }, x) {
  const starts = history.stage.flatMap((stage, i) =>
    stage === history.stage[i - 1] ? [] : [{ stage, at: x[Math.max(i - 1, 0)] }],
  );
  const span = x.at(-1) - x[0];
  const line = { color: GREY, width: 1, dash: 'dot' };
  const late = (at) => at > x[0] + 0.9 * span; // Its name stands before it.
  const roomy = ({ stage, at }, s) =>
    (starts[s + 1]?.at ?? Infinity) - at > (span * stageName(stages[stage]).length) / 70;
  return {
    shapes: starts
      .slice(1)
      .map(({ at }) => ({ type: 'line', x0: at, x1: at, yref: 'paper', y0: 0, y1: 1, line })),
    annotations: starts.filter(roomy).map(({ stage, at }) => ({
      text: label(stageName(stages[stage])) + (late(at) ? ' →' : ''),
      font: { color: '#5f6b7a' },
      showarrow: false,
      x: at,
      xanchor: late(at) ? 'right' : 'left',
      yref: 'paper',
      y: 1,
      yanchor: 'bottom',
    })),
  };
}

function historyFigures(run) {
  const { history } = run;
  if (history.loss.length < 3) return [];
  // The default recipe's steps differ in cost a thousandfold.
  let clock = run.stages[0]?.phase ? 'seconds' : 'step';
  const over = (curves) => () => {
    const x = history[clock];
    const traces = curves.map(({ name, values }, i) =>
      curve(x, sizes(values), name, { color: colorOf(i), width: 1.6 }),
    );
    return logFigure(traces, clock, stageMarks(run, x));
  };
  const errors = history.errors.map(({ name, values }) => ({ name: `error of ${name}`, values }));
  const both = [
    figure(
      errors.length ? 'Loss and relative error' : 'Loss',
      over([{ name: 'loss', values: history.loss }, ...errors]),
    ),
    figure('Loss by term', over(history.terms)),
  ];
  const control = choice('against', ['seconds', 'step'], clock, (chosen) => {
    clock = chosen;
    both.forEach((f) => f.redraw());
  });
  return [el('div.controls', control), figures(both)];
}

function stageTable(stages) {
  const headings = [
    'stage',
    'phase',
    'optimizer',
    'steps',
    'time',
    'loss',
    'gradient',
    'error',
    'why it ended',
  ];
  return table(
    headings,
    stages.map((stage, s) => [
      String(s),
      stage.phase,
      stageName({ optimizer: stage.optimizer }),
      count(stage.steps),
      duration(stage.seconds),
      scientific(stage.loss),
      scientific(stage.gradient_norm || null),
      scientific(worst(stage.l2re)),
      stage.stop_reason,
    ]),
  );
}

function trainingSection(run) {
  const curves = historyFigures(run);
  const raced = curves.length > 0 && run.stages.some(({ phase }) => phase === 'race');
  const intro = raced && 'During a race the curves pass from one network to another, so they jump.';
  return section('Training', intro, curves, stageTable(run.stages));
}
