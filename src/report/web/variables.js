/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Watched variables; report/variables.c describes the data of their plots. */

function valueAxis(variable) {
	const margin = (variable.max - variable.min) / 12 || Math.abs(variable.max) / 12 || 1;
	const [low, high] = [variable.min - margin, variable.max + margin];
	const label = variable.type === 'pointer' ? value => format.hex(Math.max(value, 0)) : value => String(+value.toPrecision(12));

	return linearAxis(low, high, {label, smallest: variable.type === 'float' ? margin / 10 : 1});
}

/* Each step of time is a mark from its least to its greatest value, so that no spike is lost. */
function valuePlot(variable, {step, points}) {
	const across = timeAxis(points[0][0], points.at(-1)[0] + step, 8);
	const detail = `least to most in each ${format.seconds(step)}`;

	return chart({title: variable.name, detail, across, up: valueAxis(variable)}, (x, y) =>
		points.map(([at, min, max, from, to]) => svg('line.mark.clean', {
			x1: x(at + step / 2), x2: x(at + step / 2), y1: y(min), y2: y(max), 'stroke-width': points.length > 100 ? 2.6 : 4.5,
			'data-tip': `${from === to ? from : `${from} to ${to}`}\nat ${format.duration(at)}`})));
}

function variablesSection({variables}, drawing) {
	const rows = variables.map((variable, i) => {
		const data = drawing.variables[i];
		const error = Math.max(variable.mean_high - variable.mean, variable.mean - variable.mean_low);
		const known = text => numberCell('min' in variable ? text : '');

		return html('tr', nameCell(variable.name, variable.may_tear && [' ', badge('warn', 'may be torn')]),
			numberCell(variable.last_text ?? ''), known(data.min),
			known(data.has_mean && variable.mean !== null ? String(+variable.mean.toPrecision(6)) : ''),
			known(data.has_mean && variable.min < variable.max ? `±${+error.toPrecision(2)}` : ''), known(data.max),
			numberCell(format.number(variable.count)), numberCell(format.number(variable.missed), variable.missed ? 'warn' : 'faint'));
	});

	return section('variables', 'Variables', null, html('div.card',
		table('', ['Variable', '>Last', '>Min', '>Mean', '>Error', '>Max', '>Samples', '>Missed'], rows),
		variables.map((variable, i) => drawing.variables[i].points.length > 0 && valuePlot(variable, drawing.variables[i]))));
}
