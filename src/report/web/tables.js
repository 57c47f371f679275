/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tables of the figures in a result, as the JSON format gives them. */

const STATISTICS = ['min', 'median', 'mean', 'p99', 'max'];

/* value is what the column sorts by, where the text is too coarse for that. */
const numberCell = (text, tone = '', value) => html(`td.number.${tone}`, {'data-value': value}, text);
const nameCell = (...content) => html('td.name.wide', content);

/* A page that draws its tables again by itself turns this off. */
let tablesSort = true;

const SECONDS = {ns: 1e-9, µs: 1e-6, ms: 1e-3};
const NAME_ORDER = new Intl.Collator('en', {numeric: true});

/* A number where the cell shows one, else its text. */
function sortKey(cell) {
	const text = cell?.dataset.value ?? cell?.textContent ?? '';
	const [, digits, unit] = cell?.matches('.number') && text.replaceAll(',', '').match(/^[~±+≤< ]*(-?[\d.]+(?:e[-+]?\d+)?)(?:%|\s(\S+))?$/) || [];

	return digits ? digits * (SECONDS[unit] ?? 1) : text;
}

/* direction is 1 or -1. Empty cells come last either way. */
function compareKeys(a, b, direction) {
	if (a === '' || b === '')
		return (a === '') - (b === '');
	return direction * (typeof a === 'number' && typeof b === 'number' ? a - b : NAME_ORDER.compare(a, b));
}

/* A table that sorts by any column. A title that begins with '>' stands over numbers, and '=' over bars.
 * row() gives an item's row, or an array of rows that stay together. It is called once for each item, so a row keeps
 * its state; row.below, if set, is shown under it. Only `first` rows are shown until the reader asks for more,
 * since a browser is slow to lay out 20,000. The table's show() takes other items. */
function growingTable(titles, items, row, first, classes = 'shares') {
	const made = new Map();
	const rowsOf = item => made.get(item) ?? made.set(item, [row(item)].flat(Infinity).filter(Boolean)).get(item);
	const body = html('tbody');
	const hidden = remark('');
	const more = html('p.row', html('button.more', {click: showMore}, 'Show more'), hidden);
	const head = titles.map(heading);
	let [count, column, direction, sorted] = [first, -1, 1, items];

	function heading(title, index) {
		const text = title.replace(/^[>=]/, '');
		const sorts = tablesSort && text !== '' && items.length > 1;

		return html(title === '=' ? 'th.meter' : title[0] === '>' ? 'th.number' : 'th', {scope: 'col'},
			sorts ? html('button.sort', {click: () => sortBy(index)}, text) : text);
	}

	function draw() {
		fill(body, sorted.slice(0, count).map(item => rowsOf(item).map(tr => [tr, tr.below])));
		more.hidden = count >= sorted.length;
		hidden.textContent = `${format.number(sorted.length - count)} not shown`;
	}

	function show(others) {
		items = others;
		sorted = column < 0 ? items : items.map(item => [sortKey(rowsOf(item)[0].cells[column]), item])
			.sort(([a], [b]) => compareKeys(a, b, direction)).map(([, item]) => item);
		draw();
	}

	/* Numbers begin with the largest, and names with the first. */
	function sortBy(index) {
		direction = index === column ? -direction : titles[index][0] === '>' ? -1 : 1;
		head[column]?.removeAttribute('aria-sort');
		column = index;
		head[column].setAttribute('aria-sort', direction > 0 ? 'ascending' : 'descending');
		show(items);
	}

	/* The keyboard goes on from the first new row. */
	function showMore() {
		const [next] = rowsOf(sorted[count]);

		count *= 4;
		draw();
		next.tabIndex = -1;
		next.focus({preventScroll: true});
	}

	draw();
	return Object.assign(html('div', html('div.scroll', html(`table.${classes}`, html('thead', html('tr', head)), body)),
		first < items.length && more), {show});
}

/* The same for rows that are all shown. One of the class `continued` stays under the row before it. */
function table(classes, titles, rows) {
	const groups = [];

	for (const row of rows.flat(Infinity).filter(Boolean)) {
		if (groups.length && row.matches('.continued'))
			groups.at(-1).push(row);
		else
			groups.push([row]);
	}
	return growingTable(titles, groups, group => group, Infinity, classes);
}

function meterCell(share) {
	const bar = html('div');

	bar.style.width = percent(Math.min(1, share));
	return html('td.meter', bar);
}

const SHARE_TITLES = ['=', '>Share', '>Error', '>Samples'];

/* The bar of a row with `longest` samples fills its cell. */
function shareCells(row, all, longest) {
	return [meterCell(row.samples / longest), numberCell(format.share(row.samples / all), '', row.samples),
		numberCell(format.error(row.error), 'faint', row.error), numberCell(format.number(row.samples))];
}

function statisticCells(stats, show = format.number) {
	return STATISTICS.map(key => numberCell((stats.approximate?.includes(key) ? '~' : '') + show(stats[key])));
}

function statisticsTable(first, rows) {
	return table('statistics', [first, '>Count', ...STATISTICS.map(key => `>${format.sentence(key)}`)], rows);
}

function statisticsRow(tone, title, count, stats, show) {
	return html(`tr.${tone}`, html('td', title), numberCell(count ? format.number(count) : ''), statisticCells(stats, show));
}

/* Cycles, time, and the bounds where the figures are not exact. */
function seriesRows(title, stats, data, hz) {
	return [
		statisticsRow('strong', title, stats.count, stats),
		hz > 0 && statisticsRow('continued', 'time', 0, stats, cycles => format.seconds(cycles / hz)),
		data.at_least && [statisticsRow('faint.continued', 'at least', 0, data.at_least), statisticsRow('faint.continued', 'at most', 0, data.at_most)],
	];
}

/* The share of the samples in which the core ran code, and its error; the states' errors may add up. */
function loadOf(result) {
	const states = Object.values(result.states).filter(state => state.samples);

	return {share: 1 - total(states.map(state => state.samples)) / result.samples,
		error: total((states.length ? states : [result.states.asleep]).map(state => state.error))};
}

function budgetRow(budget) {
	return html('tr', html('td', badge(budget.verdict === 'ok' ? 'good' : 'bad', budget.verdict)), nameCell(budget.budget),
		html('td.long', budget.finding));
}

function accuracyBadge(stats, data) {
	return stats.exact ? badge('good', 'exact') : badge('warn', `bounds up to ${format.count(data.widest, 'cycle')} apart`);
}
