/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Adds events to a result. The static functions return false when memory runs out. */
#include "result/result.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

static bool set_text(char **field, const char *text)
{
	char *copy = text ? strdup(text) : NULL;

	if (text && !copy)
		return false;
	free(*field);
	*field = copy ? cyc_text_clean(copy) : NULL;
	return true;
}

static bool add_text(struct cyc_texts *texts, const char *text)
{
	char *copy = strdup(text);
	bool wanted = texts->count < CYC_RESULT_NOTES_MAX;

	if (!copy)
		return false;
	cyc_text_clean_joined(copy);
	for (size_t i = 0; wanted && i < texts->count; i++)
		wanted = strcmp(texts->items[i], copy) != 0;

	char **item = wanted ? cyc_array_push(texts) : NULL;

	if (item)
		*item = copy;
	else
		free(copy);
	return item || !wanted;
}

static bool add_notice(struct cyc_result *result, const struct cyc_notice_event *notice)
{
	if (notice->level == CYC_NOTICE_STATUS)
		return true;
	return add_text(notice->level == CYC_NOTICE_NOTE ? &result->notes : &result->incomplete,
			notice->text);
}

static bool add_timing(struct cyc_result *result, const struct cyc_timing_event *event)
{
	while (result->timings.count <= event->id) {
		char *name = strdup("");
		struct cyc_timing *added = name ? cyc_array_push(&result->timings) : NULL;

		if (!added) {
			free(name);
			return false;
		}
		added->name = name;
	}

	struct cyc_timing *timing = &result->timings.items[event->id];

	timing->method = event->method;
	timing->address = event->address;
	timing->end_address = event->end_address;
	timing->masked = event->masked;
	timing->own = event->own;
	timing->place = event->place;
	timing->calibrated = event->calibrated;
	timing->overhead = event->overhead;
	return set_text(&timing->name, event->name);
}

static bool add_irq(struct cyc_result *result, const struct cyc_irq_event *event)
{
	struct cyc_irq *irq = cyc_result_irq(result, event->exception);
	char *name = NULL;

	if (!set_text(&name, event->name) || (!irq && !(irq = cyc_array_push(&result->irqs)))) {
		free(name);
		return false;
	}
	free(irq->name);
	irq->name = name;
	irq->exception = event->exception;
	irq->method = event->method;
	return true;
}

static bool add_task(struct cyc_result *result, const struct cyc_task_event *event)
{
	struct cyc_task *task = cyc_result_task(result, event->id);
	char *name = NULL;

	if (!set_text(&name, event->name) || (!task && !(task = cyc_array_push(&result->tasks)))) {
		free(name);
		return false;
	}
	free(task->name);
	*task = (struct cyc_task){ event->id, name, event->is_handler };
	return true;
}

bool cyc_result_keep(struct cyc_result *result, struct cyc_series *series, uint64_t at_ns,
		     const struct cyc_call *call)
{
	if (result->kept >= CYC_RESULT_KEPT_MAX)
		return true;
	result->kept++;
	return cyc_series_keep(series, at_ns, call);
}

static bool add_figure(struct cyc_result *result, struct cyc_series *series, uint64_t at_ns,
		       const struct cyc_call *call)
{
	return cyc_series_count(series, call) && cyc_result_keep(result, series, at_ns, call);
}

static bool add_call(struct cyc_result *result, uint64_t at_ns, const struct cyc_call_event *event)
{
	struct cyc_timing *timing = &result->timings.items[event->id];
	struct cyc_slowest *slowest = &timing->slowest;
	struct cyc_call call = event->call;

	if (event->has_context && (!slowest->known || event->call.cycles > slowest->cycles)) {
		cyc_call_details_release(&slowest->details);
		*slowest = (struct cyc_slowest){ .known = true,
						 .cycles = event->call.cycles,
						 .return_address = event->return_address };
		memcpy(slowest->arguments, event->arguments, sizeof(slowest->arguments));
		if (event->details && !cyc_call_details_copy(&slowest->details, event->details))
			return false;
	}
	if (result->kept < CYC_RESULT_KEPT_MAX &&
	    !cyc_recorded_add(&result->recorded, event->values, event->value_count, &call.values))
		return false;
	return add_figure(result, &timing->series, at_ns, &call) &&
	       (!event->has_own || add_figure(result, &timing->own_series, at_ns, &event->own));
}

/* NULL if it was not declared. */
static struct cyc_series *estimated_series(const struct cyc_result *result,
					   const struct cyc_estimate_event *event)
{
	struct cyc_irq *irq = cyc_result_irq(result, event->id);

	if (event->is_irq)
		return irq && event->series < CYC_IRQ_SERIES_COUNT ? &irq->series[event->series] : NULL;
	if (event->id >= result->timings.count)
		return NULL;
	return event->series == CYC_IRQ_OWN ? &result->timings.items[event->id].own_series
					    : &result->timings.items[event->id].series;
}

bool cyc_result_add_reading(struct cyc_result *result, const struct cyc_reading_event *reading)
{
	char *core = NULL;
	struct cyc_reading *added = set_text(&core, reading->core) ? cyc_array_push(&result->readings) : NULL;

	if (added)
		*added = (struct cyc_reading){ reading->id, core, reading->before, reading->after };
	else
		free(core);
	return added;
}

static bool add_reading(struct cyc_result *result, uint64_t at_ns, const struct cyc_reading_event *event)
{
	const uint64_t cycles = event->after - event->before;

	return cyc_result_add_reading(result, event) &&
	       add_figure(result, &result->timings.items[event->id].series, at_ns,
			  &(struct cyc_call){ .cycles = cycles, .low = cycles, .high = cycles });
}

static void join_points(struct cyc_load_point *to, const struct cyc_load_point *from)
{
	to->ns += from->ns;
	to->samples += from->samples;
	for (size_t state = 0; state < CYC_SAMPLE_STATE_COUNT; state++)
		to->states[state] += from->states[state];
}

static void double_load_step(struct cyc_result *result)
{
	struct cyc_load_point *points = result->load.items;
	size_t count = 0;

	result->load_step_ns *= 2;
	for (size_t i = 0; i < result->load.count; i++) {
		points[i].at_ns -= points[i].at_ns % result->load_step_ns;
		if (count && points[count - 1].at_ns == points[i].at_ns)
			join_points(&points[count - 1], &points[i]);
		else
			points[count++] = points[i];
	}
	result->load.count = count;
}

bool cyc_result_add_load(struct cyc_result *result, const struct cyc_load_point *point, uint64_t step_ns)
{
	while (result->load_step_ns < CYC_MIN(step_ns, UINT64_C(1) << 62))
		double_load_step(result);

	const uint64_t at_ns = point->at_ns - point->at_ns % result->load_step_ns;

	/* A point that comes late joins the newest, which keeps the order. */
	if (!result->load.count || result->load.items[result->load.count - 1].at_ns < at_ns) {
		struct cyc_load_point *added = cyc_array_push(&result->load);

		if (!added)
			return false;
		added->at_ns = at_ns;
	}
	join_points(&result->load.items[result->load.count - 1], point);
	while (result->load.count > CYC_RESULT_LOAD_MAX)
		double_load_step(result);
	return true;
}

static bool add_slice(struct cyc_result *result, uint64_t at_ns, const struct cyc_slice_event *slice)
{
	struct cyc_map *by_function = &result->scratch;
	struct cyc_load_point point = {
		.at_ns = at_ns,
		.ns = slice->ns,
		.states = { slice->asleep, slice->halted, slice->unreadable },
	};

	cyc_map_clear(by_function);
	for (size_t i = 0; slice->pcs && i < slice->pcs->size; i++) {
		const struct cyc_count *entry = &slice->pcs->entries[i];
		const uint32_t pc = (uint32_t)entry->key;
		const struct cyc_function *function =
			result->image ? cyc_image_function_at(result->image, pc) : NULL;

		if (entry->count &&
		    (!cyc_map_add(&result->pcs, pc, entry->count) ||
		     !cyc_map_add(by_function, function ? function->address : pc, entry->count)))
			return false;
		point.samples += entry->count;
	}
	for (size_t state = 0; state < CYC_SAMPLE_STATE_COUNT; state++) {
		if (!cyc_map_add(by_function, CYC_STATE_KEY(state), point.states[state]))
			return false;
		point.samples += point.states[state];
	}
	return cyc_shares_add_slice(&result->functions, by_function) &&
	       (!slice->tasks || cyc_shares_add_slice(&result->task_shares, slice->tasks)) &&
	       (!point.samples || cyc_result_add_load(result, &point, 0));
}

size_t cyc_result_add_frame(struct cyc_result *result, size_t parent, uint32_t pc, uint64_t count)
{
	uint64_t *ending = cyc_map_at(&result->stacks, (uint64_t)parent << 32 | pc);

	if (!ending)
		return 0;
	*ending += count;
	result->stack_count += count;
	return cyc_map_index(&result->stacks, ending) + 1;
}

static bool add_stack(struct cyc_result *result, const struct cyc_stack_event *stack)
{
	size_t node = 0;

	for (size_t i = stack->depth; i-- > 0;)
		if (!(node = cyc_result_add_frame(result, node, stack->pcs[i], i == 0)))
			return false;
	return true;
}

static void add_progress(struct cyc_progress_event *sums, const struct cyc_progress_event *event)
{
	sums->ns += event->ns;
	sums->cycles += event->cycles;
	sums->halts += event->halts;
	sums->halted_ns += event->halted_ns;
	sums->resets += event->resets;
}

static bool add(struct cyc_result *result, const struct cyc_event *event)
{
	switch (event->kind) {
	case CYC_EVENT_SOURCE:
		return set_text(&result->probe, event->source.probe) &&
		       set_text(&result->core, event->source.core) &&
		       set_text(&result->chip, event->source.chip);
	case CYC_EVENT_CLOCK:
		result->clock = event->clock;
		return true;
	case CYC_EVENT_TIMING:
		return add_timing(result, &event->timing);
	case CYC_EVENT_CALL:
		return add_call(result, event->at_ns, &event->call);
	case CYC_EVENT_DROP:
		result->timings.items[event->drop.id].drops[event->drop.cause] += event->drop.count;
		return true;
	case CYC_EVENT_PROGRESS:
		add_progress(&result->progress, &event->progress);
		return true;
	case CYC_EVENT_SLICE:
		return add_slice(result, event->at_ns, &event->slice);
	case CYC_EVENT_TASK:
		return add_task(result, &event->task);
	case CYC_EVENT_STACK:
		return add_stack(result, &event->stack);
	case CYC_EVENT_IRQ:
		return add_irq(result, &event->irq);
	case CYC_EVENT_IRQ_FIGURE:
		if (event->irq_figure.is_summed)
			return cyc_series_count(&cyc_result_irq(result, event->irq_figure.exception)
							 ->series[event->irq_figure.series],
						&event->irq_figure.figure);
		return add_figure(result,
				  &cyc_result_irq(result, event->irq_figure.exception)
					   ->series[event->irq_figure.series],
				  event->at_ns, &event->irq_figure.figure);
	case CYC_EVENT_IRQ_DROP:
		cyc_result_irq(result, event->irq_drop.exception)->drops[event->irq_drop.cause] +=
			event->irq_drop.count;
		return true;
	case CYC_EVENT_NOTICE:
		return add_notice(result, &event->notice);
	case CYC_EVENT_ESTIMATE:
		cyc_series_add_estimate(estimated_series(result, &event->estimate),
					&event->estimate.estimate);
		return true;
	case CYC_EVENT_READING:
		return add_reading(result, event->at_ns, &event->reading);
	case CYC_EVENT_TREES:
		return cyc_trees_replace(&result->timings.items[event->trees.id].trees, event->trees.trees);
	case CYC_EVENT_VARIABLE:
		return cyc_values_declare(&result->values, &event->variable);
	case CYC_EVENT_VALUES:
		return cyc_values_add(&result->values, event->at_ns, &event->values);
	}
	return true;
}

static bool is_bounded(const struct cyc_call *call)
{
	return call->low <= call->cycles && call->cycles <= call->high;
}

static bool makes_sense(const struct cyc_result *result, const struct cyc_event *event)
{
	switch (event->kind) {
	case CYC_EVENT_CALL:
		return event->call.id < result->timings.count && is_bounded(&event->call.call) &&
		       is_bounded(&event->call.own);
	case CYC_EVENT_ESTIMATE:
		return estimated_series(result, &event->estimate) && event->estimate.estimate.runs.best > 0;
	case CYC_EVENT_TREES:
		return event->trees.id < result->timings.count;
	case CYC_EVENT_DROP:
		return event->drop.id < result->timings.count && event->drop.cause < CYC_DROP_CAUSE_COUNT;
	case CYC_EVENT_READING:
		return event->reading.id < result->timings.count &&
		       event->reading.before <= event->reading.after;
	case CYC_EVENT_IRQ_FIGURE:
		return cyc_result_irq(result, event->irq_figure.exception) &&
		       event->irq_figure.series < CYC_IRQ_SERIES_COUNT &&
		       is_bounded(&event->irq_figure.figure);
	case CYC_EVENT_IRQ_DROP:
		return cyc_result_irq(result, event->irq_drop.exception) &&
		       event->irq_drop.cause < CYC_DROP_CAUSE_COUNT;
	default:
		return true;
	}
}

int cyc_result_add(struct cyc_result *result, const struct cyc_event *event, struct cyc_error *err)
{
	if (!makes_sense(result, event))
		return cyc_fail(err, CYC_INVALID,
				"internal error: a figure was not declared, or lies outside its own bounds");
	return add(result, event) ? 0 : cyc_fail_memory(err);
}

static int emit(void *context, const struct cyc_event *event, struct cyc_error *err)
{
	return cyc_result_add(context, event, err);
}

struct cyc_sink cyc_result_sink(struct cyc_result *result)
{
	return (struct cyc_sink){ emit, result };
}
