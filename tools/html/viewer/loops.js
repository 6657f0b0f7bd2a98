// Loops, and histograms of their trip counts.

/**
 * Bucket 0 is for no trips, and bucket N for 2^(N-1) up to 2^N - 1.
 * @type {(bucket: number) => string}
 */
function bucketName(bucket) {
  const least = 1n << BigInt(bucket - 1);
  return bucket < 2 ? String(bucket) : `${formatNumber(least)}–${formatNumber(2n * least - 1n)}`;
}

/** @type {(loop: Loop) => number} */
function meanTrips(loop) { return ratio(loop.iterations, loop.entries); }

/**
 * Every row has the same number of buckets, so that the rows can be compared.
 * @type {(loop: Loop, buckets: number) => HTMLElement}
 */
function smallHistogram(loop, buckets) {
  const tallest = Math.max(...loop.histogram.map(Number));
  const bars = Array.from({length: buckets}, (_, bucket) => {
    const runs = loop.histogram[bucket];
    return element('i', {style: runs ? `height: max(3px, ${100 * ratio(runs, tallest)}%)` : ''});
  });
  return element('span.sparks', {'aria-hidden': true}, ...bars);
}

/** @type {(loop: Loop) => Child[]} */
function largeHistogram({histogram}) {
  if (!histogram.length) return [];
  const total = sumOf(histogram, runs => runs);
  const rows = histogram.map(
      (runs, bucket) => element(
          'div', {}, element('span.numeric', {}, bucketName(bucket)), shareBar(runs, total),
          element('span.numeric', {}, formatNumber(runs))));
  return [
    element('h3', {}, 'Entries by number of trips'),
    element('div.histogram', {}, ...rows.slice(histogram.findIndex(Boolean))),
  ];
}

/** @param {Loop} loop */
function describeLoop(loop) {
  return {
    facts: [
      ['Loop', loop.sharesLine && `number ${loop.ordinal + 1} on its line`],
      ['Entries', formatNumber(loop.entries)],
      ['Iterations', formatIterations(loop)],
    ],
    more: largeHistogram(loop),
  };
}

/** @return {View} */
function loopsView() {
  const {loops} = report;
  const buckets = loops.reduce((most, loop) => Math.max(most, loop.histogram.length), 8);
  const details = new Details();
  const table = new Table({
    name: 'loops',
    rows: loops,
    columns: [
      numberColumn('Iterations', loops, loop => loop.iterations, formatIterations),
      numberColumn('Entries', loops, loop => loop.entries),
      numberColumn('Mean', loops, meanTrips, loop => formatMean(meanTrips(loop))),
      numberColumn('Max', loops, loop => loop.max),
      {
        title: 'Trips',
        width: 'clamp(80px, 10vw, 130px)',
        key: meanTrips,
        cell: loop => smallHistogram(loop, buckets)
      },
      ...siteColumns('Function'),
    ],
    sortedBy: 'Iterations',
    searchText: searchTextOf,
    filters: {Entered: loop => loop.entries > 0, 'Never entered': loop => !loop.entries},
    onChoose: loop => details.show(loop, describeLoop),
    onOpen: openSource,
    footnotes: [loops.some(loop => !loop.exact) && INEXACT_NOTE],
  });
  return tableView(table, details);
}
