/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The report's views of the samples; html/profile.c describes the data of the flame graph and the lines. */

const FRAME_HEIGHT = 24;
const NARROWEST_FRAME = 0.001;

const sourceCell = line => html('td.long', html('code.source', line.text?.trim() ?? ''));

function omittedLines({lines, line_count: count}) {
	return count > lines.length && remark(`The hottest ${lines.length} of ${format.count(count, 'line')} with samples.`);
}

/* Opens or closes the lines of a function, below its row. */
function toggleLines(button, item, data) {
	const row = button.closest('tr');
	const open = button.getAttribute('aria-expanded') !== 'true';
	const file = line => line.name.replace(/:\d+$/, '');
	const lines = [...data.lines].sort((a, b) => file(a).localeCompare(file(b)) || a.line - b.line);

	button.setAttribute('aria-expanded', open);
	row.below?.remove();
	row.below = open ? html('tr.opened', html('td', {colspan: row.cells.length},
		table('shares', ['Line', 'Source', '=', '>Of the function', '>Samples'], lines.map(line =>
			html('tr', html('td.name.place', line.name), sourceCell(line), meterCell(line.samples / data.lines[0].samples),
				numberCell(format.share(line.samples / item.samples)), numberCell(format.number(line.samples))))),
		omittedLines(data))) : null;
	if (open)
		row.after(row.below);
}

/* Calls found() with a test for names: every word that was typed must occur, in any letter case. */
function searchBox(id, label, found) {
	return html('input.push', {id, type: 'search', placeholder: label, 'aria-label': label, input: event => {
		const words = event.target.value.toLowerCase().split(/\s+/).filter(Boolean);

		found(words.length ? name => words.every(word => name.toLowerCase().includes(word)) : null);
	}});
}

function functionsSection(result, drawing) {
	const states = Object.entries(result.states).filter(([, state]) => state.samples)
		.map(([name, state]) => ({...state, name: `[${name}]`, state: true}));
	const items = [...result.functions, ...states].sort((a, b) => b.samples - a.samples);
	const longest = (result.functions[0] ?? items[0]).samples;
	const summary = html('span.faint', {role: 'status'});
	const functions = growingTable(['Function', ...SHARE_TITLES], items, row, 15);
	const none = remark('No function has such a name.');

	function row(item) {
		const data = drawing.functions?.[item.address];
		const name = data ? html('button.link', {'aria-expanded': false, click: event => toggleLines(event.target, item, data)},
			item.name) : item.name;

		return html(item.state ? 'tr.state' : 'tr', nameCell(name), shareCells(item, result.samples, longest));
	}

	function show(matches) {
		const found = matches ? items.filter(item => matches(item.name)) : items;

		summary.textContent = matches
			? `${format.number(found.length)} found, with ${format.share(total(found.map(item => item.samples)) / result.samples)}`
			: `${format.number(result.functions.length)} with samples; errors in points, at 95% confidence`;
		functions.show(found);
		functions.hidden = !found.length;
		none.hidden = found.length > 0;
	}

	show(null);
	return section('functions', 'Functions', [summary, searchBox('search', 'Search functions', show)],
		html('div.card', functions, none));
}

function linesSection(result, drawing) {
	const row = line => html('tr', html('td.name.place', line.name), sourceCell(line),
		html('td.name.wide.faint', line.function ?? (line.line ? 'several' : '')),
		shareCells(line, result.samples, drawing.lines[0].samples));

	return section('lines', 'Hot lines', null, html('div.card', drawing.no_lines ? remark(drawing.no_lines)
		: [growingTable(['Line', 'Source', 'In', ...SHARE_TITLES], drawing.lines, row, 10), omittedLines(drawing)]));
}

function tasksSection(result) {
	const all = total(result.tasks.map(task => task.samples));
	const row = task => html(task.handler ? 'tr.handler' : 'tr', nameCell(task.name),
		html('td.faint', task.handler ? 'handler' : ''), shareCells(task, all, result.tasks[0].samples));

	return section('tasks', 'Tasks', html('span.faint', format.count(all, 'sample')),
		html('div.card', growingTable(['Task', result.tasks.some(task => task.handler) ? 'Kind' : '', ...SHARE_TITLES], result.tasks, row, 15)));
}

function callersSection(result) {
	const row = item => html('tr', nameCell(item.name), nameCell(item.caller ?? ''),
		shareCells(item, result.stack_samples, result.callers[0].samples));

	return section('callers', 'Callers', html('span.faint', format.count(result.stack_samples, 'stack')),
		html('div.card', growingTable(['Function', 'Called by', ...SHARE_TITLES], result.callers, row, 10)));
}

/* Gives the root. Sleep would squeeze all code into a corner, so it is left out. */
function linkFrames(tree) {
	const path = [];

	for (const [name, depth, samples, self] of tree) {
		const node = path[depth] = {name, depth, samples, self, parent: path[depth - 1], children: []};

		if (depth === 1 && name === '[asleep]')
			Object.assign(path[0], {name: 'awake', samples: path[0].samples - samples});
		else
			node.parent?.children.push(node);
	}
	return path[0];
}

/* Warm, and the same for a name wherever it stands. */
function frameHue(name) {
	let hash = 0;

	for (let i = 0; i < name.length; i++)
		hash = (hash * 31 + name.charCodeAt(i)) % 9973;
	return 6 + hash % 42;
}

function flameSection(result, drawing) {
	const root = linkFrames(drawing.tree);
	const all = drawing.tree[0][2];
	const noun = result.trees ? 'cycle' : result.stack_samples ? 'stack' : 'sample';
	const graph = html('div.flame', {role: 'group', 'aria-label': 'Flame graph', keydown: navigate});
	const detail = html('p.small', {id: 'frame'}, 'Click a frame, or press Enter on it, to zoom in. Arrow keys move, and Escape zooms out.');
	const omitted = remark('');
	const drawn = new Map(); /* the frame of each node, from left to right */
	let [focus, matches, deepest] = [root, null, 0];
	let current = root; /* the one frame that Tab stops at */

	function place(node, left, width) {
		const figures = `${format.share(node.samples / all)} · ${format.count(node.samples, noun)}, ${format.number(node.self)} in itself`;
		const frame = html('button', {tabindex: -1, 'data-tip': `${node.name}\n${figures}`, 'aria-label': `${node.name}: ${figures}`,
			click: () => zoom(node), focus: () => {
				choose(node);
				detail.textContent = `${node.name}: ${figures}`;
			}}, node.name);

		frame.classList.toggle('above', node.depth < focus.depth || node === root);
		frame.classList.toggle('narrow', width < 0.025);
		frame.classList.toggle('unmatched', Boolean(matches) && !matches(node.name));
		Object.assign(frame.style, {left: percent(left), width: percent(width), top: `${node.depth * FRAME_HEIGHT}px`});
		frame.style.setProperty('--hue', frameHue(node.name));
		deepest = Math.max(deepest, node.depth);
		drawn.set(node, frame);
		graph.append(frame);
	}

	function choose(node) {
		drawn.get(current)?.setAttribute('tabindex', -1);
		current = node;
		drawn.get(current).setAttribute('tabindex', 0);
	}

	function zoom(node) {
		show(node, matches);
		drawn.get(node).focus({preventScroll: true});
	}

	function navigate(event) {
		const level = [...drawn.keys()].filter(node => node.depth === current.depth);
		const place = level.indexOf(current);
		const moves = {ArrowUp: current.parent, ArrowDown: current.children.find(child => drawn.has(child)),
			ArrowLeft: level[place - 1], ArrowRight: level[place + 1], Home: level[0], End: level.at(-1)};

		if (event.altKey || event.ctrlKey || event.metaKey)
			return;
		if (event.key === 'Escape') {
			show(root, matches);
			drawn.get(current).focus();
		} else if (event.key in moves) {
			event.preventDefault();
			drawn.get(moves[event.key])?.focus();
		}
	}

	function placeAbove({parent}) {
		if (parent) {
			placeAbove(parent);
			place(parent, 0, 1);
		}
	}

	/* Gives the samples of the frames that are too narrow to draw. */
	function placeBelow(node, left) {
		let undrawn = node.samples - node.self;

		place(node, left, node.samples / focus.samples);
		for (const child of node.children.sort((a, b) => b.samples - a.samples)) {
			if (child.samples / focus.samples < NARROWEST_FRAME)
				break;
			undrawn += placeBelow(child, left) - child.samples;
			left += child.samples / focus.samples;
		}
		return undrawn;
	}

	function show(node, test) {
		[focus, matches, deepest] = [node, test, 0];
		drawn.clear();
		fill(graph);
		placeAbove(focus);

		const undrawn = placeBelow(focus, 0);

		choose(drawn.has(current) ? current : focus);
		omitted.hidden = !undrawn;
		omitted.textContent = `Frames too narrow to draw hold ${format.share(undrawn / all)}.`;
		graph.style.height = `${(deepest + 1) * FRAME_HEIGHT}px`;
	}

	if (!root.samples)
		return null;
	show(root, null);
	return section('flame', 'Flame graph', [
		html('span.faint', result.trees ? 'the cycles of all calls together'
			: result.stack_samples ? `who calls whom, from ${format.count(all, noun)}`
			: 'functions and the code inlined in them; --stacks adds the callers'),
		searchBox('highlight', 'Highlight', test => show(focus, test)),
	], html('div.card', graph, detail, omitted));
}
