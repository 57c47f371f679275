/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Keeps the slices and stacks of the last seconds. Added up again, they make a result like any other, with
 * honest errors. */
#include "cli/top/top.h"

#include "base/clock.h"

#include <stdlib.h>
#include <string.h>

/* An event with its own copy of what it points to. */
struct cyc_top_piece {
	uint64_t came_ns;
	struct cyc_event event;
	struct cyc_map pcs;
	struct cyc_map tasks;
	uint32_t *stack;
};

static bool copy_map(struct cyc_map *to, const struct cyc_map *from)
{
	for (size_t i = 0; from && i < from->size; i++)
		if (!cyc_map_add(to, from->entries[i].key, from->entries[i].count))
			return false;
	return true;
}

static bool keep(struct cyc_top_window *window, const struct cyc_event *event)
{
	struct cyc_top_piece *piece = cyc_array_push(&window->pieces);

	if (!piece)
		return false;
	piece->came_ns = cyc_clock_now();
	piece->event = *event;
	if (event->kind == CYC_EVENT_SLICE) {
		window->last_slice_ns = piece->came_ns;
		return copy_map(&piece->pcs, event->slice.pcs) && copy_map(&piece->tasks, event->slice.tasks);
	}
	piece->stack = calloc(event->stack.depth + 1, sizeof(*piece->stack));
	piece->event.stack = (struct cyc_stack_event){ piece->stack, piece->stack ? event->stack.depth : 0 };
	for (size_t i = 0; i < piece->event.stack.depth; i++)
		piece->stack[i] = event->stack.pcs[i];
	return piece->stack;
}

static void forget(struct cyc_top_window *window, uint64_t before_ns)
{
	struct cyc_top_piece *pieces = window->pieces.items;
	size_t old = 0;

	for (; old < window->pieces.count && pieces[old].came_ns < before_ns; old++) {
		cyc_map_release(&pieces[old].pcs);
		cyc_map_release(&pieces[old].tasks);
		free(pieces[old].stack);
	}
	window->pieces.count -= old;
	if (old)
		memmove(pieces, pieces + old, window->pieces.count * sizeof(*pieces));
}

static void forget_the_old(struct cyc_top_window *window)
{
	const uint64_t now = cyc_clock_now();

	forget(window, now - CYC_MIN(now, window->length_ns));
}

int cyc_top_window_add(struct cyc_top_window *window, const struct cyc_event *event, struct cyc_error *err)
{
	if (event->kind != CYC_EVENT_SLICE && event->kind != CYC_EVENT_STACK)
		return 0;
	/* Here too, since no update comes while the screen is paused. */
	forget_the_old(window);
	return keep(window, event) ? 0 : cyc_fail_memory(err);
}

static int add_up(struct cyc_top_window *window, struct cyc_error *err)
{
	int status = 0;

	cyc_result_clear(window->recent);
	window->sampled_ns = 0;
	for (size_t i = 0; !status && i < window->pieces.count; i++) {
		const struct cyc_top_piece *piece = &window->pieces.items[i];
		struct cyc_event event = piece->event;

		if (event.kind == CYC_EVENT_SLICE) {
			event.slice.pcs = &piece->pcs;
			event.slice.tasks = event.slice.tasks ? &piece->tasks : NULL;
			window->sampled_ns += event.slice.ns;
		}
		status = cyc_result_add(window->recent, &event, err);
	}
	return status;
}

int cyc_top_window_update(struct cyc_top_window *window, const struct cyc_result *whole,
			  struct cyc_error *err)
{
	int status = window->recent ? 0 : cyc_result_new(whole->image, NULL, 0, &window->recent, err);

	for (size_t i = 0; !status && i < whole->tasks.count; i++) {
		const struct cyc_task *task = &whole->tasks.items[i];
		const struct cyc_event named = { .kind = CYC_EVENT_TASK,
						 .task = { task->id, task->name, task->is_handler } };

		status = cyc_result_add(window->recent, &named, err);
	}
	forget_the_old(window);
	return status ? status : add_up(window, err);
}

void cyc_top_window_release(struct cyc_top_window *window)
{
	forget(window, UINT64_MAX);
	free(window->pieces.items);
	cyc_result_free(window->recent);
}

double cyc_top_load(const struct cyc_result *result)
{
	uint64_t running = result->functions.total;

	for (enum cyc_sample_state state = 0; state < CYC_SAMPLE_STATE_COUNT; state++)
		running -= cyc_map_get(&result->functions.counts, CYC_STATE_KEY(state));
	return running ? (double)running / (double)result->functions.total : 0;
}

struct cyc_phrase cyc_top_vitals(const struct cyc_top_window *window, const struct cyc_result *whole)
{
	const struct cyc_progress_event *sums = &whole->progress;
	const double rate =
		window->sampled_ns ? (double)window->recent->functions.total / cyc_seconds(window->sampled_ns)
				   : 0;

	return cyc_phrase("%s, %s samples/s, %s%s%s",
			  whole->clock.hz ? cyc_format_frequency((double)whole->clock.hz).text
					  : "clock unknown",
			  cyc_format_count((uint64_t)(rate + 0.5)).text,
			  sums->resets ? cyc_phrase_count(sums->resets, "reset").text : "",
			  sums->resets ? ", " : "", cyc_phrase_cost(whole).text);
}
