// Reads the files of a results folder.

/** The rows of a CSV file that Pinnion wrote, without the mark that guards against spreadsheets. */
function readCsv(text) {
  const [headings = [], ...rows] = (text ?? '')
    .split('\n')
    .filter(Boolean)
    .map((line) =>
      [...`${line},`.matchAll(/"((?:[^"]|"")*)",|([^,]*),/g)].map(([, quoted, plain]) =>
        (plain ?? quoted.replaceAll('""', '"')).replace(/^'(?=\s*[-+=@])/, ''),
      ),
    );
  const column = (c) => rows.map((row) => row[typeof c === 'number' ? c : headings.indexOf(c)]);
  return { headings, rows, column, numbers: (c) => column(c).map(parseFloat) };
}

const unique = (values) => [...new Set(values)];

/** A map from each key to its items, in the order in which the keys first appear. */
function groupBy(items, key) {
  const groups = new Map();
  for (const item of items) {
    if (!groups.has(key(item))) groups.set(key(item), []);
    groups.get(key(item)).push(item);
  }
  return groups;
}

/** The greatest of the fields' errors, or null if there is none. */
function worst(errors) {
  const values = Object.values(errors ?? {});
  return values.length && !values.includes(null) ? Math.max(...values) : null;
}

function readHistory(text) {
  const csv = readCsv(text);
  const curves = csv.headings.map((name, c) => ({ name, values: csv.numbers(c) }));
  const fieldOf = ({ name }) => name.match(/^l2re\(([^()]*)\)$/)?.[1];
  return {
    step: csv.numbers('step'),
    stage: csv.numbers('stage'),
    seconds: csv.numbers('seconds'),
    loss: csv.numbers('loss'),
    gradient: csv.numbers('gradient_norm'),
    errors: curves.filter(fieldOf).map((curve) => ({ ...curve, name: fieldOf(curve) })),
    // Every other heading is one word.
    terms: curves.filter((curve) => !fieldOf(curve) && !/^\w+$/.test(curve.name)),
  };
}

function readSpectrum(text) {
  const rows = readCsv(text).rows.map(([stage, term, preconditioned, eigenvalue, weight]) => ({
    stage,
    term,
    preconditioned: preconditioned === 'true',
    eigenvalue: +eigenvalue,
    weight: +weight,
  }));
  const finite = rows.filter((row) => Number.isFinite(row.eigenvalue));
  return [...groupBy(finite, (row) => `${row.preconditioned} ${row.term}`).values()].map(
    (nodes) => ({ ...nodes[0], nodes }),
  );
}

function readRun(files) {
  let summary;
  try {
    summary = JSON.parse(files.summary);
  } catch (error) {
    summary = { state: 'unreadable', message: `summary.json is damaged: ${error.message}` };
  }
  return {
    stages: [],
    ...summary,
    folder: files.folder,
    history: readHistory(files.history),
    densities: readSpectrum(files.spectrum),
  };
}

const OPTIMIZERS = new Map([
  ['gauss_newton', 'Gauss-Newton'],
  ['adam', 'Adam'],
  ['lbfgs', 'L-BFGS'],
  ['nncg', 'NNCG'],
  ['gd', 'GD'],
  ['newton', 'Newton'],
  ['ssbroyden', 'SSBroyden'],
  ['soap', 'SOAP'],
]);

/** Only the default recipe's stages have phases. */
const stageName = (stage) =>
  stage?.phase || (OPTIMIZERS.get(stage?.optimizer) ?? stage?.optimizer ?? '');
