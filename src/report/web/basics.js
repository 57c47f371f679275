/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Elements, numbers and the frame of a page. Text enters the document only as text nodes and as values of
 * attributes, never as markup. */
'use strict';

/* Children may be nested in arrays; null, undefined and false are left out. */
function fill(element, ...children) {
	element.replaceChildren();
	for (const child of children.flat(Infinity))
		if (child !== null && child !== undefined && child !== false)
			element.append(child);
	return element;
}

function build(element, classes, children) {
	if (classes.length)
		element.classList.add(...classes.filter(Boolean));
	if (children[0]?.constructor === Object) {
		for (const [key, value] of Object.entries(children.shift())) {
			if (typeof value === 'function')
				element.addEventListener(key, value);
			else if (value !== undefined)
				element.setAttribute(key, value);
		}
	}
	return fill(element, children);
}

/* html('p.faint.small', {attributes and listeners}, children...); the object may be left out. */
function html(selector, ...children) {
	const [tag, ...classes] = selector.split('.');
	return build(document.createElement(tag), classes, children);
}

function svg(selector, ...children) {
	const [tag, ...classes] = selector.split('.');
	return build(document.createElementNS('http://www.w3.org/2000/svg', tag), classes, children);
}

const total = numbers => numbers.reduce((sum, number) => sum + number, 0);
const greatest = numbers => numbers.reduce((a, b) => Math.max(a, b), -Infinity);
const least = numbers => numbers.reduce((a, b) => Math.min(a, b), Infinity);

const TENTHS = new Intl.NumberFormat('en-US', {maximumFractionDigits: 1});
const FOUR_DIGITS = new Intl.NumberFormat('en-US', {maximumSignificantDigits: 4});

/* In the largest of the rising units that keeps the figure at 1 or more. */
function scaled(value, units) {
	const [name, size] = units.filter(([, size]) => value >= size * 0.99995).pop() ?? units[0];
	return `${FOUR_DIGITS.format(value / size)}\u00a0${name}`;
}

const format = {
	number: value => TENTHS.format(value < 1e6 ? value : Math.round(value)),
	count: (value, noun) => `${TENTHS.format(value)} ${noun}${value === 1 ? '' : 's'}`,
	seconds: value => value ? scaled(value, [['ns', 1e-9], ['µs', 1e-6], ['ms', 1e-3], ['s', 1]]) : '0\u00a0s',
	duration: value => value < 120 ? format.seconds(value) : scaled(value, [['min', 60], ['h', 3600], ['d', 86400]]),
	hertz: value => scaled(value, [['Hz', 1], ['kHz', 1e3], ['MHz', 1e6], ['GHz', 1e9]]),
	share: value => value > 0 && value < 0.00005 ? '<0.01%' : `${(value * 100).toFixed(2)}%`,
	/* Rounded up, so that no error shows as none. */
	error: value => `±${Math.max(value * 100 + 0.00499, 0.01).toFixed(2)}`,
	hex: value => `0x${value.toString(16).padStart(8, '0')}`,
	date: text => text.replace('T', ' ').replace('Z', ' UTC'),
	cycles: (value, hz) => format.count(value, 'cycle') + (hz ? ` (${format.seconds(value / hz)})` : ''),
	sentence: text => text[0].toUpperCase() + text.slice(1),
};

const joined = (...parts) => parts.filter(Boolean).join(' · ');

/* tone is good, warn, bad or faint. */
const badge = (tone, text) => html(`span.badge.${tone}`, text);
const notice = (tone, title, text) => html(`p.notice.${tone}`, html('b', title, ' '), html('span', text));
const remark = text => html('p.faint.small', text);

function tile(title, value, detail, tone = '') {
	return html('div.tile', {'data-tip': `${title}\n${value}\n${detail}`}, html('span.faint.small', title),
		html(`b.${tone}`, value), html('span.faint.small', detail));
}

function section(id, title, aside, ...content) {
	return html('section', {id}, html('div.row', html('h2', title), aside), content);
}

/* Pairs of a name and a value; those without a value are left out. */
function facts(pairs) {
	return html('dl', pairs.filter(([, value]) => value).map(([name, value]) => [html('dt', name), html('dd', value)]));
}

/* The theme follows the system's until the button is pressed. */
function themeButton() {
	const root = document.documentElement;
	const system = matchMedia('(prefers-color-scheme: dark)');
	const button = html('button', {id: 'theme', click: () => choose(root.dataset.theme !== 'dark')});

	function choose(dark) {
		root.dataset.theme = dark ? 'dark' : 'light';
		button.textContent = dark ? 'Light' : 'Dark';
	}

	system.addEventListener('change', () => choose(system.matches));
	choose(system.matches);
	return button;
}

/* Shows the data-tip of whatever is under the pointer. */
function tooltip() {
	const tip = html('div', {id: 'tip', hidden: ''});

	addEventListener('pointermove', event => {
		tip.textContent = event.target.closest?.('[data-tip]')?.dataset.tip ?? '';
		tip.hidden = !tip.textContent;
		tip.style.left = '0';
		const {width, height} = tip.getBoundingClientRect();
		const below = event.clientY + 18;
		tip.style.left = `${Math.max(4, Math.min(event.clientX + 12, innerWidth - width - 20))}px`;
		tip.style.top = `${below + height < innerHeight ? below : event.clientY - height - 8}px`;
	});
	addEventListener('scroll', () => tip.hidden = true);
	return tip;
}

function showPage(name, links, tools, main) {
	const bar = html('nav', html('div', html('b', name), links, html('span.push'), tools, themeButton()));
	document.getElementById('plain').replaceWith(bar, main, tooltip());
}
