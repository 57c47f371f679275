/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The report. `result` is the JSON format without its calls, and `drawing` is what html.c adds. */

const METHODS = {
	halt: 'by halting at both ends',
	poll: 'by polling watchpoints, without halts',
	trace: 'by trace, without halts',
	readings: 'from readings of the counter',
};
const IRQ_SERIES = ['duration', 'own', 'period', 'latency'];
const TILES = 5;

function dropNotices(owner, drawing) {
	return Object.entries(owner.drops).map(([cause, count]) =>
		notice('warn', `${format.number(count)} dropped:`, `${drawing.causes[cause]}.`));
}

function approximation(stats) {
	return stats.approximate && remark('Figures with ~ come from buckets, since not every call was kept.');
}

const maximumRemark = (count, noun) => remark(`Max is the largest of ${format.count(count, noun)} seen; the worst case may be higher.`);

function coresView(timing, hz) {
	const longest = greatest(timing.cores.map(core => core.cycles)) || 1;
	const row = core => html(core.core === timing.slowest_core ? 'tr.strong' : 'tr', nameCell(core.core),
		meterCell(core.cycles / longest), numberCell(format.number(core.cycles)),
		numberCell(hz ? format.seconds(core.cycles / hz) : ''), numberCell(`+${format.number(core.start)}`),
		numberCell(format.number(core.count)));

	return [
		facts([['Slowest core', timing.slowest_core], ['Spread', format.cycles(timing.spread, hz)],
			['Start skew', format.cycles(timing.start_skew, hz)], ['First start to last end', format.cycles(timing.span, hz)]]),
		growingTable(['Core', '=', '>Cycles', '>Time', '>Start', '>Readings'], timing.cores, row, 32),
	];
}

function slowestView({caller, parameters, recorded = [], backtrace, arguments: registers}) {
	const named = ({name, type, value}) => `${type ? `${type} ` : ''}${name}${value ? ` = ${value}` : ' (not read)'}`;
	const place = ({function: name, file, line}) => file ? `${name} (${file.split(/[/\\]/).pop()}:${line ?? 0})` : name;
	const raw = parameters || !registers.length ? [] : [`r0 to r3 = ${registers.map(value => `0x${value.toString(16)}`).join(', ')}`];
	const values = [...raw, ...[...parameters ?? [], ...recorded].map(named)];

	return [
		html('p', 'The slowest call came from ', html('code', caller), values.length > 0 && [' with ', html('code', values.join(', '))], '.'),
		backtrace.length > 0 && html('p', 'Backtrace: ', html('code', backtrace.map(place).join(' ← '))),
	];
}

function timingFigures(timing, data, hz) {
	const {clean, interrupted, slowest} = timing;

	return [
		statisticsTable('', [seriesRows('cycles', timing, data, hz), clean.count > 0 && interrupted.count > 0 && [
			[clean, interrupted].map((group, i) => statisticsRow('', groupNames(timing)[i], group.count, group))]]),
		[['Caller', timing.callers], ['Task', timing.tasks]].map(([title, origins]) => origins &&
			statisticsTable(title, origins.map(origin => statisticsRow('', origin.name, origin.count, origin)))),
		seriesCharts(timing, data, hz, timing.method === 'readings' ? 'reading' : 'call'),
		timing.cores?.length > 1 && coresView(timing, hz),
		!clean.count && notice('warn', 'Every call was interrupted,', 'so the figures include handlers.'),
		slowest && slowestView(slowest),
		timing.overhead > 0 && remark(`A halt overhead of ${format.count(timing.overhead, 'cycle')} a stop is subtracted.`),
		timing.method !== 'readings' && maximumRemark(timing.count, 'call'),
		approximation(timing),
	];
}

function timingsSection(result, drawing) {
	return section('timings', 'Timings', null, result.timings.map((timing, i) => html('article.card',
		html('div.row', html('h3', timing.name),
			timing.count ? accuracyBadge(timing, drawing.timings[i]) : badge('bad', 'no call was timed'),
			html('span.faint', joined(METHODS[timing.method], timing.counts && `${timing.counts} time`))),
		timing.count > 0 && timingFigures(timing, drawing.timings[i], result.clock_hz),
		dropNotices(timing, drawing))));
}

/* The charts show one series at a time. */
function irqFigures(irq, data, hz) {
	const names = IRQ_SERIES.filter(name => irq[name]);
	const buttons = names.map(name => html('button', {click: () => choose(name)}, name));
	const charts = html('div');

	function choose(chosen) {
		names.forEach((name, i) => buttons[i].setAttribute('aria-pressed', name === chosen));
		fill(charts, seriesCharts(irq[chosen], data[chosen], hz, 'activation'));
	}

	choose(names[0]);
	return [
		statisticsTable('Cycles', names.map(name => seriesRows(name, irq[name], data[name], hz))),
		irq.period?.count > 1 && irq.period.exact && html('p', `Jitter is ${format.cycles(irq.period.max - irq.period.min, hz)} ` +
			`peak to peak, with a deviation of ${format.number(irq.period.stddev)}.`),
		maximumRemark(irq.count, 'run'), html('div.row', buttons), charts, names.map(name => approximation(irq[name])).find(Boolean),
	];
}

function irqsSection(result, drawing) {
	return section('irqs', 'Interrupts', null, result.irqs.map((irq, i) => html('article.card',
		html('div.row', html('h3', irq.name),
			!irq.count ? badge('bad', 'never timed')
				: IRQ_SERIES.every(name => irq[name]?.exact ?? true) ? badge('good', 'exact') : badge('warn', 'with bounds'),
			html('span.faint', joined(irq.irq < 0 ? `exception ${irq.exception}` : `IRQ ${irq.irq}`, METHODS[irq.method]))),
		irq.count > 0 && irqFigures(irq, drawing.irqs[i], result.clock_hz),
		dropNotices(irq, drawing))));
}

const PLACE_STATES = {
	nested: 'ran only with interrupts off already',
	never_ran: 'never ran',
	not_seen: 'not seen; watched for a part of the time',
	unwatched: 'not watched',
};

function maskedSection({masked, clock_hz: hz}, drawing) {
	const [ran, others] = [true, false].map(wanted => masked.filter(place => (place.state === 'ran') === wanted));
	const sharesLine = place => masked.some(other => other !== place && other.line === place.line && other.file === place.file);
	const where = place => joined(place.file && `${place.file.split(/[\\/]/).pop()}:${place.line}`,
		(!place.file || sharesLine(place)) && `0x${place.address.toString(16)}`);
	const placeCell = place => nameCell(place.name, ' ', html('span.faint', joined(where(place), place.mask, place.helper && `by ${place.helper}`)));
	const timed = ran.filter(place => place.count);
	const row = place => html('tr', placeCell(place), meterCell(place.max / (timed[0].max || 1)),
		numberCell(place.exact ? format.number(place.max) : `≤ ${format.number(place.high)}`),
		numberCell(hz ? format.seconds(place.high / hz) : ''), numberCell(format.number(place.min)), numberCell(format.number(place.count)));

	return section('masked', 'Interrupts off', null, [
		ran.length > 0 && html('div.card',
			timed.length > 0 && [growingTable(['Place', '=', '>Max cycles', '>Time', '>Min', '>Count'], timed, row, 50),
				remark('Max is the largest seen; the worst case may be higher.')],
			ran.map(place => Object.entries(place.drops).map(([cause, count]) =>
				notice('warn', `${place.name}: ${format.number(count)} dropped:`, `${drawing.causes[cause]}.`)))),
		others.length > 0 && html('div.card', growingTable(['Place without a figure', 'Why'], others,
			place => html('tr', placeCell(place), html('td.long', PLACE_STATES[place.state])), 50)),
	]);
}

function budgetsSection({budgets}) {
	return section('budgets', 'Budgets', null, html('div.card', table('budgets', ['Verdict', 'Budget', 'Measured'], budgets.map(budgetRow))));
}

function runSection(result, drawing) {
	const halts = result.disturbance.halts;

	return section('run', 'This run', null, html('div.card', html('div.pair',
		facts([
			['Cost', halts ? `${drawing.cost}. Peripherals may have run on meanwhile.` : 'No halts: the firmware was never stopped.'],
			['Measured for', result.seconds && format.duration(result.seconds)],
			['Samples', result.samples && joined(format.number(result.samples),
				result.seconds && `${format.number(Math.round(result.samples / result.seconds))} a second`)],
			['Clock', drawing.clock],
			['Resets', format.number(result.resets)],
		]),
		facts([
			['Board', result.board],
			['Started', result.started && format.date(result.started)],
			['Ended', result.ended && format.date(result.ended)],
			['Image', result.image && [result.image.name, ' ', html('code.faint', {'data-tip': result.image.hash},
				result.image.hash.slice(0, 16))]],
			['Core', result.core], ['Chip', result.chip], ['Probe', result.probe],
		]))));
}

/* The longest that a call took; where that is not exact, the most that it can have been. */
function worstTile(title, stats, hz) {
	const most = stats.exact ? '' : '≤\u00a0';

	return hz ? tile(title, most + format.seconds(stats.high / hz), `longest seen: ${most}${format.count(stats.high, 'cycle')}`)
		: tile(title, most + format.number(stats.high), 'cycles, the longest seen');
}

function summaryTiles(result) {
	const {halts, halted_seconds: halted} = result.disturbance;
	const failed = result.budgets?.filter(budget => budget.verdict !== 'ok').length;
	const load = result.samples > 0 && loadOf(result);
	const hottest = result.functions?.[0];

	return html('div.tiles', [
		result.budgets && tile('Budgets', failed ? `${failed} failed` : 'All met', `of ${result.budgets.length}`, failed ? 'bad' : 'good'),
		load && tile('Load', `${format.number(load.share * 100)}%`,
			result.states.asleep.samples ? `${format.error(load.error)} points` : 'never seen asleep'),
		hottest && tile('Hottest function', hottest.name, `${format.share(hottest.share)} of the time`),
		...(result.timings ?? []).filter(timing => timing.count).map(timing => worstTile(timing.name, timing, result.clock_hz)),
		result.masked?.[0].count && worstTile(`Interrupts off in ${result.masked[0].name}`, result.masked[0], result.clock_hz),
		...(result.irqs ?? []).filter(irq => irq.duration).map(irq => worstTile(irq.name, irq.duration, result.clock_hz)),
		load && tile('Samples', format.number(result.samples), result.seconds ? `in ${format.duration(result.seconds)}` : ''),
		result.clock_hz && tile('Clock', format.hertz(result.clock_hz),
			{firmware: 'SystemCoreClock', soc: 'fixed by the product'}[result.clock_source] ?? result.clock_source),
	].filter(Boolean).slice(0, TILES - 1),
	tile('Cost of measuring', halts ? format.count(halts, 'halt') : 'No halts',
		halts ? `${format.seconds(halted)} in all` : 'the core never stopped'));
}

function notices(result) {
	return [
		result.incomplete?.map(text => notice('bad', 'Incomplete:', text)),
		result.resets > 0 && notice('warn', 'The target reset', result.resets === 1 ? 'once.' : `${format.count(result.resets, 'time')}.`),
		result.notes?.map(text => notice('faint', 'Note:', text)),
		!(result.samples || result.timings || result.masked || result.irqs || result.tasks || result.callers || result.variables) && notice('warn', 'Nothing was measured.', ''),
	];
}

function saveButton(text) {
	return html('button', {click: () => {
		const href = URL.createObjectURL(new Blob([text], {type: 'application/json'}));

		html('a', {href, download: 'result.json'}).click();
		setTimeout(() => URL.revokeObjectURL(href), 60000);
	}}, 'Save JSON');
}

function showReport() {
	const text = document.getElementById('result').textContent;
	const result = JSON.parse(text);
	const drawing = JSON.parse(document.getElementById('drawing').textContent);
	const sections = [
		result.budgets && budgetsSection(result),
		result.trees && treesSection(result),
		result.timings && timingsSection(result, drawing),
		result.masked && maskedSection(result, drawing),
		result.irqs && irqsSection(result, drawing),
		result.variables && variablesSection(result, drawing),
		drawing.load.points.length > 1 && html('section.card', {id: 'load'}, loadChart(drawing.load,
			{start: result.board && Date.parse(result.started)})),
		result.tasks && tasksSection(result),
		drawing.tree && flameSection(result, drawing),
		result.samples && functionsSection(result, drawing),
		result.callers && callersSection(result),
		result.functions?.length && linesSection(result, drawing),
		runSection(result, drawing),
	].filter(Boolean);

	showPage('cyccnt', sections.map(part => html('a', {href: `#${part.id}`}, part.querySelector('h2, h4').textContent)),
		saveButton(text), html('main', html('h1', document.title),
			html('p.faint', joined(result.label && result.image?.name, result.chip, result.core,
				result.clock_hz && format.hertz(result.clock_hz),
				[result.started, result.ended].filter(Boolean).map(format.date).join(' to '))),
			summaryTiles(result), notices(result), sections,
			html('footer.faint.small', `Made by ${document.querySelector('meta[name=generator]').content}.`)));
}

showReport();
