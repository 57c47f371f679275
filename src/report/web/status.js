/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The daemon's status page. Addresses are relative, so that it works under any path of a reverse proxy. */

const STATE_TONES = {sampling: 'good', busy: 'good', idle: 'faint', starting: 'faint', lent: 'warn', down: 'bad'};
const RANGES = [['5m', 'Last 5 minutes'], ['1h', 'Last hour'], ['24h', 'Last 24 hours'], ['7d', 'Last 7 days'],
	['366d', 'All that is kept']];
const BOARDS_EVERY_MS = 2000;
const HISTORY_EVERY_MS = 5000;
/* A round of histories is followed by a rest this many times as long, so an open page costs a lab little. */
const HISTORY_REST = 20;
const LONGEST_REST_MS = 60000;
const PATIENCE_MS = 20000;
const TOP_FUNCTIONS = 6;
/* The newest figures take this long to reach the history, which is no gap in it. */
const STORING_SECONDS = 4;

const page = {
	trouble: html('div', {id: 'trouble', role: 'alert'}),
	summary: html('p.faint', {id: 'summary'}, 'Asking the daemon…'),
	boards: html('div', {id: 'boards'}),
	views: new Map(),
	range: '1h',
	token: '',
	locked: false, /* waiting for a token */
	historyDue: 0,
	fetchingHistory: false,
	choices: 0, /* how often the reader has asked for another range or image */
};

/* The token is kept for this tab only. A browser may refuse even that. */
function remembered(token) {
	try {
		if (token !== undefined)
			sessionStorage.setItem('token', token);
		return sessionStorage.getItem('token') ?? '';
	} catch {
		return token ?? '';
	}
}

/* Throws an error with the daemon's own words, and its status. */
async function ask(path) {
	const response = await fetch(`api/v1/${path}`, {cache: 'no-store', signal: AbortSignal.timeout(PATIENCE_MS),
		headers: page.token ? {Authorization: `Bearer ${page.token}`} : {}});

	if (response.ok)
		return response;

	const body = await response.json().catch(() => ({}));

	throw Object.assign(new Error(body.error ?? `status ${response.status}`), {status: response.status});
}

const askOf = (name, route, query = '') => ask(`boards/${encodeURIComponent(name)}/${route}?since=${page.range}${query}`);
const askForReport = (name, view) => askOf(name, 'result', `&format=html&image=${encodeURIComponent(view.images.value)}`);

function askForToken() {
	const field = html('input', {id: 'token', type: 'password', autocomplete: 'current-password', required: '',
		pattern: '[ -~]+', title: 'A token is plain ASCII.'});
	const submit = event => {
		event.preventDefault();
		page.token = remembered(field.value.trim());
		page.locked = false;
		refreshBoards();
	};

	page.locked = true;
	page.views.clear();
	fill(page.boards);
	fill(page.summary, 'This daemon needs its token.');
	fill(page.trouble, page.token !== '' && notice('bad', 'The token is wrong.', ''), html('section', html('form.card', {submit},
		html('div.row', html('label', {for: 'token'}, 'Token'), field, html('button', 'Show the boards')),
		remark('It is in the file that token_file names in the daemon\'s configuration.'))));
	field.focus();
}

async function saveReport(name, view) {
	const href = URL.createObjectURL(await (await askForReport(name, view)).blob());

	html('a', {href, download: `${name}.html`}).click();
	setTimeout(() => URL.revokeObjectURL(href), 60000);
}

const localTime = text => new Date(text).toLocaleString('en-GB', {dateStyle: 'medium', timeStyle: 'medium'});

function boardState(board) {
	const troubles = [board.error, board.image_error, board.storage_error];

	return [
		html('div.row', html('h3', board.name), badge(STATE_TONES[board.state] ?? 'faint', board.state),
			board.locked_up && badge('bad', 'locked up'), board.halted && badge('warn', 'halted'),
			board.since && html('span.faint.small', `since ${localTime(board.since)}`)),
		html('p.faint', joined(board.image?.name, board.chip, board.core, board.clock_hz && format.hertz(board.clock_hz),
			board.probe, board.resets && format.count(board.resets, 'reset'), board.outages && format.count(board.outages, 'outage'),
			board.queued && `${board.queued} waiting`)),
		board.error && notice(board.state === 'down' ? 'bad' : 'warn', 'Error:', board.error),
		board.image_error && notice('warn', 'Image:', board.image_error),
		board.storage_error && notice('bad', 'Not stored:', board.storage_error),
		board.timings?.map(timing => [timing.error && notice('warn', `${timing.name}:`, timing.error),
			timing.over_budget > 0 && notice('bad', `${timing.name}:`, `${format.count(timing.over_budget, 'call')} over budget`),
			timing.budget_error && notice('bad', `${timing.name}:`, `its budget is not being checked: ${timing.budget_error}`)]),
		board.last_error && !troubles.includes(board.last_error) &&
			remark(`Last error${board.last_error_time ? `, ${localTime(board.last_error_time)}` : ''}: ${board.last_error}`),
	];
}

function topFunctions(result) {
	const top = result.functions.slice(0, TOP_FUNCTIONS);

	return table('shares', ['Top functions', ...SHARE_TITLES], top.map(item =>
		html('tr', nameCell(item.name), shareCells(item, result.samples, top[0].samples))));
}

function timingView(timing, data, hz, causes) {
	return timing.name !== '' && html('div.stack.timing',
		html('div.row', html('h4.name', timing.name), timing.count ? accuracyBadge(timing, data) : badge('faint', 'no call was timed'),
			html('span.faint.small', timing.method)),
		timing.count > 0 && statisticsTable('', seriesRows('cycles', timing, data, hz)),
		Object.entries(timing.drops).map(([cause, count]) => remark(`${format.number(count)} dropped: ${causes[cause]}.`)));
}

/* now is undefined for an image that has been replaced. */
function boardHistory(result, drawing, now) {
	const start = Date.parse(result.started);
	const silent = now - Date.parse(result.ended) > STORING_SECONDS * 1000;
	const points = drawing.load.points;
	const load = result.samples > 0 && loadOf(result);

	return [
		/* It runs up to the present, so that an outage shows as a gap. */
		points.length > 0 && loadChart(drawing.load, {start, to: silent ? (now - start) / 1000 : undefined,
			height: 80, wanted: 6, detail: `${format.number(load.share * 100)}% on average, from ${format.count(result.samples, 'sample')}`}),
		html('div.pair', result.functions?.length > 0 && topFunctions(result),
			result.timings && html('div.stack', result.timings.map((timing, i) =>
				timingView(timing, drawing.timings[i], result.clock_hz, drawing.causes)))),
		result.budgets && table('budgets', ['Verdict', 'Budget', 'In this range'], result.budgets.map(budgetRow)),
		/* The menu of images takes the place of those notes. */
		result.notes?.filter(text => !text.includes('; image=')).map(text => remark(`Note: ${text}`)),
	];
}

/* The menu is left alone while it has the same images, since it may be open. */
function offerImages(view, images) {
	const menu = view.images;
	const chosen = menu.value;
	const options = images.map(({hash, until_ms: until}, i) => html('option', {value: i ? hash : ''},
		`${hash === 'none' ? 'Unknown firmware' : hash.slice(0, 8)}, ${i ? `until ${localTime(until)}` : 'the newest'}`));

	if (options.map(option => option.text).join('') !== menu.textContent) {
		fill(menu, options);
		menu.value = options.some(option => option.value === chosen) ? chosen : '';
	}
	menu.parentNode.hidden = images.length < 2;
}

/* The HTML report holds the JSON format and the data of the charts. Parsing it runs nothing.
 * Gives the milliseconds that the daemon worked on it; a request that failed tells nothing of that. */
async function refreshHistory(name, view) {
	const began = performance.now();

	try {
		offerImages(view, (await (await askOf(name, 'images')).json()).images);

		const isNewest = view.images.value === '';
		const response = await askForReport(name, view);
		const report = new DOMParser().parseFromString(await response.text(), 'text/html');
		const [result, drawing] = ['result', 'drawing'].map(id => JSON.parse(report.getElementById(id).textContent));

		fill(view.history, boardHistory(result, drawing, isNewest ? Date.parse(response.headers.get('Date')) : undefined));
		view.save.hidden = false;
		return performance.now() - began;
	} catch (error) {
		view.save.hidden ||= error.status === 404;
		fill(view.history, error.status === 404 ? remark('Nothing is stored for this range.')
			: notice('warn', 'No history:', `${error.message}; this page keeps trying.`));
		return 0;
	}
}

/* One board after the other, since the daemon adds up only a few ranges at once. */
async function refreshHistories() {
	if (page.fetchingHistory || performance.now() < page.historyDue)
		return;

	const choices = page.choices;
	let worked = 0;

	page.fetchingHistory = true;
	for (const [name, view] of page.views)
		worked += await refreshHistory(name, view);
	page.fetchingHistory = false;
	if (choices === page.choices)
		page.historyDue = performance.now() + Math.min(LONGEST_REST_MS, Math.max(HISTORY_EVERY_MS, HISTORY_REST * worked));
	else
		refreshHistories();
}

function followChoice() {
	page.choices++;
	page.historyDue = 0;
	refreshHistories();
}

/* The controls are made once, so that they keep the focus and lose no click. */
function makeView(name) {
	const failure = html('div', {role: 'alert'});
	const save = () => saveReport(name, view).then(() => fill(failure), error => fill(failure, notice('bad', 'No report:', error.message)));
	const view = {
		state: html('div.stack'),
		history: html('div.stack.history'),
		images: html('select.images', {change: followChoice}),
		save: html('button.small.save', {click: save, hidden: ''}, 'Save the full report'),
	};

	page.historyDue = 0;
	view.card = html('section.card', {'data-board': name}, view.state, view.history,
		html('div.stack', html('div.row', html('label.small', {hidden: ''}, 'Image ', view.images), view.save), failure));
	return view;
}

/* Only what changed is drawn again, so that a selection of text lasts. */
function showBoards(boards) {
	const views = new Map(boards.map(board => [board.name, page.views.get(board.name) ?? makeView(board.name)]));
	const down = boards.filter(board => board.state === 'down').map(board => board.name);
	const unchecked = boards.flatMap(board => board.timings ?? []).filter(timing => timing.budget_error).length;

	if ([...views.keys()].join() !== [...page.views.keys()].join())
		fill(page.boards, [...views.values()].map(view => view.card));
	page.views = views;
	for (const board of boards) {
		const view = views.get(board.name);
		const state = html('div', boardState(board));

		if (state.textContent !== view.state.textContent)
			fill(view.state, [...state.children]);
	}
	document.title = down.length ? `cyccntd: ${down.length} down` : 'cyccntd';
	fill(page.summary, format.count(boards.length, 'board'), ' · ',
		down.length ? html('b.bad', `down: ${down.join(', ')}`) : 'none down',
		unchecked > 0 && [' · ', html('b.bad', `${format.count(unchecked, 'budget')} not being checked`)], ` · updated ${new Date().toLocaleTimeString('en-GB')}`);
}

async function refreshBoards() {
	try {
		showBoards((await (await ask('boards')).json()).boards);
		fill(page.trouble);
		page.boards.classList.remove('stale');
		refreshHistories();
	} catch (error) {
		if (error.status === 401)
			return askForToken();
		page.boards.classList.add('stale');
		fill(page.trouble, notice('bad', error.status ? 'The daemon refuses:' : 'The daemon does not answer.',
			error.status ? error.message : 'What is below is old; this page keeps trying.'));
	}
}

async function keepRefreshing() {
	if (!page.locked && !document.hidden)
		await refreshBoards();
	setTimeout(keepRefreshing, BOARDS_EVERY_MS);
}

function rangeMenu() {
	const change = event => {
		page.range = event.target.value;
		followChoice();
	};

	return html('select', {id: 'range', 'aria-label': 'Range', change},
		RANGES.map(([value, text]) => html('option', {value, selected: value === page.range ? '' : undefined}, text)));
}

tablesSort = false;
page.token = remembered();
showPage('cyccntd', null, rangeMenu(), html('main', html('h1', `Boards on ${location.hostname}`), page.summary, page.trouble, page.boards));
keepRefreshing();
