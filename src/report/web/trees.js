/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Call trees; docs/reports.md describes their JSON. */

const OPEN_LEVELS = 2;

/* The nodes of one name in some views become one row. Each view may lack it. */
function treeRows(nodes, parent = null) {
	const present = nodes.filter(Boolean);
	const row = {node: present[0], nodes, parent, depth: parent ? parent.depth + 1 : 0, weight: greatest(present.map(node => node.cycles))};
	const byName = nodes.map(node => new Map(node?.children.map(child => [child.name, child])));

	row.comparable = !parent || (parent.comparable && !parent.nodes.some(node => node?.folded));
	row.children = [...new Set(byName.flatMap(children => [...children.keys()]))]
		.map(name => treeRows(byName.map(children => children.get(name)), row)).sort((a, b) => b.weight - a.weight);
	return row;
}

function treeCells({nodes, comparable}) {
	const [first, second] = nodes;
	const figures = node => [numberCell(node ? format.number(node.cycles) : '-'), numberCell(node ? format.number(node.self) : '', 'faint'),
		numberCell(!node ? '' : 'error' in node ? `±${format.number(node.error + 0.049)}` : format.number(node.calls), 'faint')];
	const growth = comparable ? (second?.cycles ?? 0) - (first?.cycles ?? 0) : 0;

	return [nodes.map(figures), nodes.length > 1 && numberCell(growth ? `${growth > 0 ? '+' : ''}${format.number(growth)}` : '', growth > 0 ? 'warn' : 'faint')];
}

/* The first levels are open, and so is the way to the callee that explains the difference. */
function treeTable(tree) {
	const views = tree.difference ? [tree.typical, tree.slowest] : [tree.slowest ?? tree.mean];
	const titles = tree.difference ? ['>Typical', '>Self', '>Calls', '>Slowest', '>Self', '>Calls', '>More'] : ['>Cycles', '>Self', tree.slowest ? '>Calls' : '>Error'];
	const leadsToCause = row => row.children.some(child => child.node.name === tree.difference?.name || leadsToCause(child));
	const root = treeRows(views);

	function setOpen(row, open) {
		row.open = open;
		row.button?.setAttribute('aria-expanded', open);
		for (const child of row.children) {
			child.element.hidden = row.element.hidden || !open;
			setOpen(child, child.open);
		}
	}

	function elements(row) {
		const {name, inlined, shared} = row.node;

		row.open = row.depth < OPEN_LEVELS || leadsToCause(row);
		row.button = row.children.length ? html('button.link', {click: () => setOpen(row, !row.open)}, name) : null;

		const marks = [inlined && 'inlined', shared && 'shared', row.nodes.some(node => node?.folded) && 'folded'].filter(Boolean);
		const cell = nameCell(row.button ?? name, marks.map(mark => [' ', badge(mark === 'inlined' ? 'faint' : 'warn', mark)]));

		cell.style.paddingLeft = `${0.5 + 0.9 * Math.min(row.depth, 12)}em`;
		row.element = html(row.parent ? 'tr.continued' : 'tr', cell, treeCells(row));
		return [row.element, ...row.children.flatMap(elements)];
	}

	const made = table('calltree', ['Function', ...titles], elements(root));

	setOpen(root, true);
	return made;
}

function treesSection({trees}) {
	const lead = tree => tree.difference ? `the slowest call spent ${tree.difference.text}.`
		: tree.slowest ? 'no call was slower than the typical one.' : 'mean cycles a run, by function, from sampling.';

	return section('trees', 'Call tree', null, trees.map(tree =>
		html('div.card', html('p', html('b', tree.name), `: ${lead(tree)}`), treeTable(tree))));
}
