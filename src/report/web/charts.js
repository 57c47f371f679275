/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The charts; html/charts.c describes their data. Across, they are drawn in percent, so they fit any width. */

const percent = share => `${(share * 100).toFixed(3)}%`;

/* An axis maps a value to 0..1 with at(), and has ticks and their label(). */
function linearAxis(low, high, {label = format.number, steps = [1, 2, 5, 10], smallest = 1, wanted = 4} = {}) {
	const rough = Math.max((high - low) / wanted, smallest);
	const decade = 10 ** Math.floor(Math.log10(rough));
	const step = steps.map(size => size * decade).find(size => size >= rough * 0.8);
	const ticks = [];

	for (let i = Math.ceil(low / step); i * step <= high * (1 + 1e-12) && ticks.length < 12; i++)
		ticks.push(i * step + 0);
	return {ticks, label, at: value => high > low ? (value - low) / (high - low) : 0.5};
}

function logarithmicAxis(low, high) {
	const [from, to] = [Math.log10(Math.max(low, 1)), Math.log10(high)];
	const ticks = [];

	for (let power = Math.floor(from); power <= to; power += Math.ceil((to - from) / 6))
		ticks.push(...(to - from < 3 ? [1, 3] : [1]).map(size => size * 10 ** power));
	return {ticks: ticks.filter(tick => tick >= low && tick <= high), label: format.number,
		at: value => (Math.log10(Math.max(value, 1)) - from) / (to - from)};
}

/* Seconds from the start; or, given the start in milliseconds since 1970, the time of day. */
function timeAxis(low, high, wanted, start) {
	const span = high - low;

	if (start === undefined && high < 300)
		return linearAxis(low, high, {label: format.seconds, smallest: Math.max(1e-9, high / 1000), wanted});

	const steps = [1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600, 43200, 86400, 172800, 604800];
	const step = steps.find(size => size >= span / wanted) ?? 604800 * Math.ceil(span / wanted / 604800);
	const shift = start === undefined ? 0 : start / 1000 - new Date(start).getTimezoneOffset() * 60;
	const shape = step >= 43200 ? {weekday: 'short', hour: '2-digit', minute: '2-digit'}
		: {timeStyle: step < 60 ? 'medium' : 'short'};
	const ticks = [];

	for (let tick = Math.ceil((low + shift) / step) * step - shift; tick <= high; tick += step)
		ticks.push(tick);
	return {ticks, at: value => (value - low) / span, label: start === undefined ? format.duration
		: value => new Date(start + Math.round(value * 1000)).toLocaleString('en-GB', shape)};
}

/* keys are pairs of a class and its meaning. draw() gets the functions that turn values into coordinates. */
function chart({title, detail, keys = [], height = 130, across, up}, draw) {
	const x = value => percent(across.at(value));
	const y = value => +(height * (1 - up.at(value))).toFixed(2);
	const widest = greatest([0, ...up.ticks.map(tick => up.label(tick).length)]);
	const isSpare = i => i % Math.ceil(across.ticks.length / 3) > 0; /* a narrow page has room for three labels */
	const plot = html('div.plot', svg('svg', {height, role: 'img', 'aria-label': title},
		up.ticks.map(tick => [
			svg('line.grid', {x1: 0, x2: '100%', y1: y(tick), y2: y(tick)}),
			svg('text', {x: -8, y: y(tick) + 4, 'text-anchor': 'end'}, up.label(tick))]),
		svg('line.grid', {x1: 0, x2: '100%', y1: height, y2: height}),
		across.ticks.map((tick, i) =>
			svg(isSpare(i) ? 'text.spare' : 'text', {x: x(tick), y: height + 17, 'text-anchor': 'middle'}, across.label(tick))),
		draw(x, y, height)));

	plot.style.paddingLeft = `${12 + 7 * widest}px`;
	return html('figure', html('figcaption.row', html('h4', title), html('span.faint.small', detail), html('span.push'),
		keys.filter(Boolean).map(([kind, text]) => html('span.key', html(`i.${kind}`), text))), plot);
}

/* What the two groups of calls are called. */
function groupNames(stats) {
	return stats.counts === 'own' ? ['own', 'waited'] : ['clean', 'interrupted'];
}

function groupKeys(stats) {
	const [first, second] = groupNames(stats);

	return stats.interrupted.count ? [['clean', first], ['interrupted', second]] : [];
}

/* Gives the axis, and the left and right edge of each bin as values on it. */
function binLayout({bins, scale}) {
	const [low, high] = [bins[0][0], bins.at(-1)[1]];

	if (scale === 'linear')
		return [linearAxis(low - 0.5, high + 0.5), ([from, to]) => [from - 0.5, to + 0.5]];
	if (scale === 'logarithmic')
		return [logarithmicAxis(low, high + 1), ([from, to]) => [from, to + 1]];

	/* Few figures occur: each is a spike at its true place, no wider than the gap to the next. */
	const span = Math.max(high - low, 8);
	const gap = least(bins.slice(1).map((bin, i) => bin[0] - bins[i][0]));
	const half = Math.max(span / 250, Math.min(gap / 2, span / 40));
	const margin = (span - (high - low)) / 2 + span / 20;
	return [linearAxis(Math.max(-half, low - margin), high + margin), ([from]) => [from - half, from + half]];
}

function histogram(stats, data, hz, noun) {
	const [across, edges] = binLayout(data);
	const up = linearAxis(0, greatest(data.bins.map(([, , clean, interrupted]) => clean + interrupted)), {wanted: 3});
	const detail = joined(`${noun}s by cycles`, data.scale === 'logarithmic' && 'log scale', !stats.exact && 'estimates');

	return chart({title: 'Histogram', detail, keys: groupKeys(stats), across, up}, (x, y, height) => data.bins.map(bin => {
		const [low, high, clean, interrupted] = bin;
		const [from, to] = edges(bin);
		const place = {x: x(from), width: percent((across.at(to) - across.at(from)) * 0.88)};
		/* A single slow call among a million must still show. */
		const [lower, upper] = [clean, interrupted].map(count => count && Math.max(2, height - y(count)));
		const range = low === high ? format.cycles(low, hz) : `${format.number(low)} to ${format.cycles(high, hz)}`;

		return clean + interrupted > 0 && svg('g.bin', {'data-tip': `${range}\n` +
			joined(format.count(clean + interrupted, noun), interrupted && `${format.number(interrupted)} ${groupNames(stats)[1]}`)},
			clean > 0 && svg('rect.clean', {...place, y: height - lower, height: lower}),
			interrupted > 0 && svg('rect.interrupted', {...place, y: height - lower - upper, height: upper}),
			svg('rect.hover', {...place, y: 0, height}));
	}));
}

function markTip([at, count, min, max, low, high, interrupted], stats, data, hz, noun) {
	return [
		min === max ? format.cycles(max, hz) : `${format.number(min)} to ${format.cycles(max, hz)}`,
		(low < min || high > max) && `at least ${format.number(low)}, at most ${format.number(high)}`,
		joined(format.count(count, noun), interrupted && groupNames(stats)[1],
			data.timed ? `at ${format.duration(at)}` : `number ${format.number(at)}`),
	].filter(Boolean).join('\n');
}

function timeSeries(stats, data, hz, noun) {
	const column = index => data.marks.map(mark => mark[index]);
	const [first, last, low, high] = [least(column(0)), greatest(column(0)), least(column(4)), greatest(column(5))];
	const [side, margin] = [(last - first) / 60, Math.max((high - low) / 12, 1)];
	const across = data.timed ? timeAxis(Math.max(0, first - side), last + side, 4) : linearAxis(first - side, last + side);
	const logarithmic = low > 0 && high / low >= 30;
	const up = logarithmic ? logarithmicAxis(low / 1.2, high * 1.2) : linearAxis(Math.max(0, low - margin), high + margin);
	const shared = data.kept > data.marks.length;
	const detail = joined(data.timed ? 'cycles' : `cycles by ${noun}`, logarithmic && 'log scale',
		shared && 'least to most',
		data.kept < stats.count && `the ${format.number(data.kept)} kept of ${format.number(stats.count)}`);
	const keys = [...groupKeys(stats), !stats.exact && ['bounds', 'bounds']];

	return chart({title: 'Over time', detail, keys, across, up}, (x, y) =>
		/* Clean calls are drawn last, or a dense run would hide them. */
		[1, 0].map(group => data.marks.filter(mark => mark[6] === group).map(mark => {
			const [at, , min, max, atLeast, atMost] = mark;
			const kind = group ? 'interrupted' : 'clean';
			const line = (classes, from, to) =>
				svg(`line.mark.${classes}`, {x1: x(at), x2: x(at), y1: y(from), y2: y(to), 'stroke-width': shared ? 2.2 : 4.5});

			return svg(shared ? 'g.shared' : 'g', {'data-tip': markTip(mark, stats, data, hz, noun)},
				(atLeast < min || atMost > max) && line(`bounds.${kind}`, atLeast, atMost), line(kind, min, max));
		})));
}

function seriesCharts(stats, data, hz, noun) {
	return html('div.pair', histogram(stats, data, hz, noun), data.marks.length > 0 && timeSeries(stats, data, hz, noun));
}

/* Joins neighbouring points until each has samples enough to be more than noise. Gaps stay gaps. */
function loadSpans({step, points}, wanted) {
	const enough = Math.min(400, total(points.map(point => point[2])) / 12);
	const width = (points.at(-1)[0] - points[0][0]) / wanted;
	const spans = [];

	points.forEach(([at, seconds, ...counts], i) => {
		/* A point tells in which step its slices began and how long they lasted, so its place is known to a step. */
		const last = spans.at(-1);
		const touches = last && at <= last.to + Math.max(seconds > step ? step : step / 2, 0.05);
		const leads = !touches && seconds < step && points[i + 1]?.[0] < at + step * 1.5;
		const from = leads ? at + step - seconds : Math.max(at, last?.to ?? at);
		const to = from + seconds;

		if (touches && (last.counts[0] < enough || from - last.from < width)) {
			counts.forEach((count, j) => last.counts[j] += count);
			last.to = to;
			return;
		}
		if (touches)
			last.to = from;
		spans.push({from, to, counts, touches});
	});
	return spans.map(({counts: [samples, asleep, halted, unreadable], ...span}) => ({...span, samples,
		running: 1 - (asleep + halted + unreadable) / samples, halted: halted / samples, unreadable: unreadable / samples}));
}

/* For start, see timeAxis(); to is where the axis ends, in seconds. */
function loadChart(load, {start, to, height = 110, wanted = 8, detail = 'share of the time that the core ran code'} = {}) {
	const spans = loadSpans(load, 200);
	const end = Math.max(to ?? 0, spans.at(-1).to);
	const across = timeAxis(spans[0].from, end, wanted, start);
	const gaps = spans.map((span, i) => ({from: span.to, to: spans[i + 1]?.from ?? end})).filter(gap => gap.to > gap.from);
	const peak = greatest(spans.map(span => span.running + span.halted + span.unreadable));
	const up = linearAxis(0, [2, 4, 10, 20, 40, 60].find(top => top >= peak * 110) ?? 100, {label: value => `${value}%`});
	const states = ['unreadable', 'halted'].filter(state => spans.some(span => span[state]));
	const keys = [...(states.length ? ['running', ...states].map(state => [state, state]) : []), gaps.length > 0 && ['gap', 'not sampled']];
	const left = value => Math.min(1, Math.max(0, across.at(value)));

	return chart({title: 'Load', detail, keys, height, across, up}, (x, y) => {
		const area = (kind, top, bottom) => svg(`path.${kind}`, {d: spans.map(span =>
			`M${left(span.from)} ${y(100 * bottom(span))}V${y(100 * top(span))}H${left(span.to)}V${y(100 * bottom(span))}Z`).join('')});
		const edge = spans.map(span => (span.touches ? 'V' : `M${left(span.from)} `) + `${y(100 * span.running)}H${left(span.to)}`);
		const band = ({from, to}) => ({x: percent(left(from)), width: percent(left(to) - left(from)), y: 0, height});

		return [
			gaps.map(gap => svg('rect.gap', {...band(gap), 'data-tip': `not sampled for ${format.duration(gap.to - gap.from)}`})),
			svg('svg', {viewBox: `0 0 1 ${height}`, preserveAspectRatio: 'none', overflow: 'visible'},
				area('running', span => span.running, () => 0),
				area('halted', span => span.running + span.halted, span => span.running),
				area('unreadable', span => span.running + span.halted + span.unreadable, span => span.running + span.halted),
				svg('path.edge', {d: edge.join('')})),
			spans.map(span => svg('rect.hover', {...band(span), 'data-tip': joined(`${format.number(span.running * 100)}% running`,
					...states.map(state => `${format.number(span[state] * 100)}% ${state}`)) +
					`\n${across.label(span.from)} · ${format.count(span.samples, 'sample')}`}))];
	});
}
