/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tables of the figures in a result, as the JSON format gives them. */

const STATISTICS = ['min', 'median', 'mean', 'p99', 'max'];

const numberCell = (text, tone = '') => html(`td.number.${tone}`, text);
const nameCell = (...content) => html('td.name.wide', content);

/* A title that begins with '>' stands over numbers, and '=' over bars. */
function table(classes, titles, rows) {
	const head = titles.map(title =>
		title === '=' ? html('th.meter') : title[0] === '>' ? html('th.number', title.slice(1)) : html('th', title));

	return html('div.scroll', html(`table.${classes}`, html('thead', html('tr', head)), html('tbody', rows)));
}

function meterCell(share) {
	const bar = html('div');

	bar.style.width = percent(Math.min(1, share));
	return html('td.meter', bar);
}

const SHARE_TITLES = ['=', '>Share', '>Error', '>Samples'];

/* The bar of a row with `longest` samples fills its cell. */
function shareCells(row, all, longest) {
	return [meterCell(row.samples / longest), numberCell(format.share(row.samples / all)),
		numberCell(format.error(row.error), 'faint'), numberCell(format.number(row.samples))];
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
		hz > 0 && statisticsRow('', 'time', 0, stats, cycles => format.seconds(cycles / hz)),
		data.at_least && [statisticsRow('faint', 'at least', 0, data.at_least), statisticsRow('faint', 'at most', 0, data.at_most)],
	];
}

/* The share of the samples in which the core ran code, and its error; the states' errors may add up. */
function loadOf(result) {
	const states = Object.values(result.states).filter(state => state.samples);

	return {share: 1 - total(states.map(state => state.samples)) / result.samples,
		error: total((states.length ? states : [result.states.asleep]).map(state => state.error))};
}

function accuracyBadge(stats, data) {
	return stats.exact ? badge('good', 'exact') : badge('warn', `bounds up to ${format.count(data.widest, 'cycle')} apart`);
}
