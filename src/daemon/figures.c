/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "daemon/figures.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

/* A function earns a label with this many samples, if they are one in so many of all. Labels are never taken
 * back, so that each stays a true counter. */
#define LABEL_SAMPLES 10
#define LABEL_ONE_IN 200

const char *cyc_board_state_name(enum cyc_board_state state)
{
	static const char *const names[CYC_BOARD_STATE_COUNT] = { "starting", "sampling", "idle",
								  "busy",     "lent",     "down" };

	return names[state];
}

void cyc_figures_copy_text(char *to, size_t size, const char *from)
{
	cyc_text_copy(to, size, from ? from : "");
	cyc_text_clean_joined(to);
}

/* Two long names that were cut to the same label would be one series twice. */
static void set_label(char label[CYC_LABEL_SIZE], const char *name, size_t number)
{
	cyc_figures_copy_text(label, CYC_LABEL_SIZE - 16, name);
	if (strcmp(label, name) != 0)
		snprintf(label + strlen(label), 16, "...%u", (unsigned)number);
}

void cyc_figures_configure(struct cyc_figures *figures, const struct cyc_board_config *config)
{
	struct cyc_timed_figures before[CYC_MAX_SITES];

	memcpy(before, figures->timed, sizeof(before));
	for (size_t i = 0; i < config->timed_count; i++) {
		struct cyc_timed_figures *timed = &figures->timed[i];

		*timed = (struct cyc_timed_figures){ 0 };
		set_label(timed->name, config->timed[i].what, i);
		if (config->timed[i].is_period)
			snprintf(timed->name + strlen(timed->name), CYC_LABEL_SIZE - strlen(timed->name),
				 ":period");
		for (size_t old = 0; old < figures->timed_count; old++) {
			if (strcmp(before[old].name, timed->name) == 0)
				*timed = before[old];
		}
		timed->is_irq = config->timed[i].is_irq;
		timed->is_period = config->timed[i].is_period;
		timed->exception = 0;
		timed->budget = config->timed[i].budget;
		timed->budget_in_ns = config->timed[i].budget_in_ns;
	}
	figures->timed_count = config->timed_count;
	figures->allow_halt = config->allow_halt;
	figures->rate_hz = config->rate_hz;
}

void cyc_labels_release(struct cyc_labels *labels)
{
	cyc_map_release(&labels->samples);
	cyc_map_release(&labels->slots);
	*labels = (struct cyc_labels){ 0 };
}

void cyc_figures_set_image(struct cyc_figures *figures, struct cyc_labels *labels,
			   const struct cyc_image *image)
{
	const char *hash = image ? cyc_image_info(image)->hash : "";

	if (strcmp(hash, figures->image_hash) != 0) {
		cyc_labels_release(labels);
		figures->function_count = 0;
		for (size_t i = 0; i < figures->timed_count; i++)
			figures->timed[i].rhythm =
				(struct cyc_rhythm){ .missed = figures->timed[i].rhythm.missed };
	}
	cyc_figures_set_text(figures->image_hash, hash);
	cyc_figures_set_text(figures->image_name, image ? basename(cyc_image_info(image)->name) : "");
}

static uint64_t *counter_for(struct cyc_figures *figures, struct cyc_labels *labels,
			     const struct cyc_function *function, uint64_t samples)
{
	const uint64_t slot = function ? cyc_map_get(&labels->slots, function->index) : 0;

	if (slot)
		return &figures->functions[slot - 1].samples;
	if (!function || figures->function_count == CYC_MAX_FUNCTION_LABELS ||
	    !cyc_map_add(&labels->samples, function->index, samples))
		return &figures->other_samples;

	const uint64_t seen = cyc_map_get(&labels->samples, function->index);

	if (seen < LABEL_SAMPLES || seen * LABEL_ONE_IN < labels->total ||
	    !cyc_map_add(&labels->slots, function->index, figures->function_count + 1))
		return &figures->other_samples;

	struct cyc_function_figures *added = &figures->functions[figures->function_count++];

	set_label(added->name, function->name, function->index);
	added->samples = 0;
	return &added->samples;
}

static void add_slice(struct cyc_figures *figures, struct cyc_labels *labels, const struct cyc_image *image,
		      const struct cyc_slice_event *slice)
{
	figures->states[CYC_SAMPLE_ASLEEP] += slice->asleep;
	figures->states[CYC_SAMPLE_HALTED] += slice->halted;
	figures->states[CYC_SAMPLE_UNREADABLE] += slice->unreadable;
	figures->samples += slice->asleep + slice->halted + slice->unreadable;
	for (size_t i = 0; i < slice->pcs->size; i++) {
		const struct cyc_count *pc = &slice->pcs->entries[i];

		figures->samples += pc->count;
		labels->total += pc->count;
		*counter_for(figures, labels, image ? cyc_image_function_at(image, (uint32_t)pc->key) : NULL,
			     pc->count) += pc->count;
	}
}

static void add_call(struct cyc_timed_figures *timed, const struct cyc_call *call)
{
	size_t bucket = 0;

	while (bucket < CYC_CALL_BUCKETS - 1 && call->cycles > UINT64_C(1)
								       << (bucket + CYC_FIRST_BUCKET_BITS))
		bucket++;
	timed->buckets[bucket]++;
	timed->count++;
	timed->cycles += call->cycles;
	timed->uncertainty += call->high - call->low;
}

static void add_to_irq(struct cyc_timed_figures *timed, const struct cyc_event *event, uint64_t clock_hz)
{
	const struct cyc_irq_figure_event *figure = &event->irq_figure;

	if (event->kind == CYC_EVENT_IRQ && event->irq.exception == timed->exception)
		timed->method = event->irq.method;
	if (event->kind == CYC_EVENT_IRQ_DROP && event->irq_drop.exception == timed->exception) {
		timed->drops[event->irq_drop.cause] += event->irq_drop.count;
		cyc_timed_check_drop(timed, event->irq_drop.cause, event->at_ns);
	}
	if (event->kind != CYC_EVENT_IRQ_FIGURE || figure->exception != timed->exception)
		return;
	if (figure->series == (timed->is_period ? CYC_IRQ_PERIOD : CYC_IRQ_DURATION)) {
		add_call(timed, &figure->figure);
		cyc_timed_check_call(timed, &figure->figure, clock_hz, event->at_ns);
	}
	if (figure->series == CYC_IRQ_DURATION)
		cyc_rhythm_add_run(&timed->rhythm, &figure->figure, event->at_ns);
	else if (figure->series == CYC_IRQ_PERIOD)
		cyc_rhythm_add_period(&timed->rhythm, &figure->figure, event->at_ns);
}

void cyc_figures_add(struct cyc_figures *figures, struct cyc_labels *labels, const struct cyc_image *image,
		     const struct cyc_event *event)
{
	switch (event->kind) {
	case CYC_EVENT_CLOCK:
		figures->clock_hz = event->clock.hz;
		break;
	case CYC_EVENT_SLICE:
		add_slice(figures, labels, image, &event->slice);
		break;
	case CYC_EVENT_PROGRESS:
		figures->cycles += event->progress.cycles;
		figures->sampled_ns += event->progress.ns;
		break;
	case CYC_EVENT_TIMING:
		figures->timed[event->timing.id].method = event->timing.method;
		break;
	case CYC_EVENT_CALL:
		add_call(&figures->timed[event->call.id], &event->call.call);
		cyc_timed_check_call(&figures->timed[event->call.id], &event->call.call, figures->clock_hz,
				     event->at_ns);
		break;
	case CYC_EVENT_DROP:
		figures->timed[event->drop.id].drops[event->drop.cause] += event->drop.count;
		cyc_timed_check_drop(&figures->timed[event->drop.id], event->drop.cause, event->at_ns);
		break;
	default:
		for (size_t i = 0; i < figures->timed_count; i++)
			if (figures->timed[i].is_irq)
				add_to_irq(&figures->timed[i], event, figures->clock_hz);
	}
}
