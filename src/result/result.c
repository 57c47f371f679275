/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The life of a result, and questions to it. add.c adds the events. */
#include "result/result.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

/* A power of two, about 17 ms, so that every later step is a multiple of every earlier one. */
#define FIRST_LOAD_STEP_NS (UINT64_C(1) << 24)

int cyc_result_set_label(struct cyc_result *result, const char *label, struct cyc_error *err)
{
	char *copy = label ? strdup(label) : NULL;

	if (label && !copy)
		return cyc_fail_memory(err);
	free(result->label);
	result->label = copy ? cyc_text_clean(copy) : NULL;
	return 0;
}

int cyc_result_new(struct cyc_image *image, const char *label, uint64_t started_ns,
		   struct cyc_result **result, struct cyc_error *err)
{
	struct cyc_result *made = calloc(1, sizeof(*made));

	if (!made)
		return cyc_fail_memory(err);
	made->image = cyc_image_ref(image);
	made->started_ns = started_ns;
	made->load_step_ns = FIRST_LOAD_STEP_NS;

	const int status = cyc_result_set_label(made, label, err);

	if (status)
		cyc_result_free(made);
	else
		*result = made;
	return status;
}

static void release_texts(struct cyc_texts *texts)
{
	for (size_t i = 0; i < texts->count; i++)
		free(texts->items[i]);
	free(texts->items);
	*texts = (struct cyc_texts){ 0 };
}

void cyc_result_clear(struct cyc_result *result)
{
	for (size_t i = 0; i < result->timings.count; i++) {
		struct cyc_timing *timing = &result->timings.items[i];

		cyc_series_release(&timing->series);
		cyc_series_release(&timing->own_series);
		cyc_trees_release(&timing->trees);
		memset(timing->drops, 0, sizeof(timing->drops));
		cyc_call_details_release(&timing->slowest.details);
		timing->slowest = (struct cyc_slowest){ 0 };
	}
	for (size_t i = 0; i < result->irqs.count; i++) {
		struct cyc_irq *irq = &result->irqs.items[i];

		for (size_t series = 0; series < CYC_IRQ_SERIES_COUNT; series++)
			cyc_series_release(&irq->series[series]);
		memset(irq->drops, 0, sizeof(irq->drops));
	}
	for (size_t i = 0; i < result->readings.count; i++)
		free(result->readings.items[i].core);
	release_texts(&result->notes);
	release_texts(&result->incomplete);
	cyc_recorded_release(&result->recorded);
	cyc_values_clear(&result->values);
	cyc_map_clear(&result->pcs);
	cyc_map_clear(&result->stacks);
	cyc_shares_release(&result->functions);
	cyc_shares_release(&result->task_shares);
	result->progress = (struct cyc_progress_event){ 0 };
	result->readings.count = 0;
	result->kept = 0;
	result->stack_count = 0;
	result->load.count = 0;
	result->load_step_ns = FIRST_LOAD_STEP_NS;
}

void cyc_result_free(struct cyc_result *result)
{
	if (!result)
		return;
	cyc_result_clear(result);
	for (size_t i = 0; i < result->timings.count; i++)
		free(result->timings.items[i].name);
	for (size_t i = 0; i < result->irqs.count; i++)
		free(result->irqs.items[i].name);
	for (size_t i = 0; i < result->tasks.count; i++)
		free(result->tasks.items[i].name);
	free(result->timings.items);
	free(result->irqs.items);
	free(result->tasks.items);
	free(result->readings.items);
	free(result->load.items);
	cyc_values_release(&result->values);
	cyc_map_release(&result->pcs);
	cyc_map_release(&result->stacks);
	cyc_map_release(&result->scratch);
	free(result->label);
	free(result->probe);
	free(result->core);
	free(result->chip);
	cyc_image_unref(result->image);
	free(result);
}

uint64_t cyc_drops_total(const uint64_t drops[CYC_DROP_CAUSE_COUNT])
{
	uint64_t total = 0;

	for (size_t cause = 0; cause < CYC_DROP_CAUSE_COUNT; cause++)
		total += drops[cause];
	return total;
}

uint64_t cyc_irq_count(const struct cyc_irq *irq)
{
	uint64_t count = (uint64_t)CYC_MIN(irq->series[CYC_IRQ_DURATION].estimate.runs.best + 0.5, 0x1p62);

	for (size_t series = 0; series < CYC_IRQ_SERIES_COUNT; series++)
		count = CYC_MAX(count, cyc_series_size(&irq->series[series], CYC_GROUP_ALL));
	return count;
}

bool cyc_result_has_findings(const struct cyc_result *result)
{
	for (size_t i = 0; i < result->timings.count; i++)
		if (cyc_drops_total(result->timings.items[i].drops))
			return true;
	for (size_t i = 0; i < result->irqs.count; i++)
		if (cyc_drops_total(result->irqs.items[i].drops))
			return true;
	return cyc_result_has_figures(result);
}

bool cyc_result_has_figures(const struct cyc_result *result)
{
	for (size_t i = 0; i < result->values.variables.count; i++)
		if (result->values.variables.items[i].sums.count)
			return true;
	for (size_t i = 0; i < result->timings.count; i++)
		if (cyc_series_size(&result->timings.items[i].series, CYC_GROUP_ALL) ||
		    cyc_series_is_estimated(&result->timings.items[i].series))
			return true;
	for (size_t i = 0; i < result->irqs.count; i++)
		if (cyc_irq_count(&result->irqs.items[i]))
			return true;
	return result->functions.total || result->task_shares.total || result->stack_count;
}

bool cyc_result_has_trees(const struct cyc_result *result)
{
	for (size_t i = 0; i < result->timings.count; i++)
		if (cyc_trees_exist(&result->timings.items[i].trees))
			return true;
	return false;
}

struct cyc_irq *cyc_result_irq(const struct cyc_result *result, uint32_t exception)
{
	for (size_t i = 0; i < result->irqs.count; i++)
		if (result->irqs.items[i].exception == exception)
			return &result->irqs.items[i];
	return NULL;
}

struct cyc_task *cyc_result_task(const struct cyc_result *result, uint64_t id)
{
	for (size_t i = 0; i < result->tasks.count; i++)
		if (result->tasks.items[i].id == id)
			return &result->tasks.items[i];
	return NULL;
}

const struct cyc_slowest *cyc_timing_slowest(const struct cyc_timing *timing)
{
	const uint64_t max = cyc_series_extent(&timing->series, CYC_GROUP_ALL, CYC_SIDE_BEST).max;

	return timing->slowest.known && timing->slowest.cycles == max ? &timing->slowest : NULL;
}

bool cyc_timing_counts_own(const struct cyc_timing *timing)
{
	const struct cyc_tally *groups = timing->series.groups;

	return timing->masked ||
	       (timing->own && (groups[CYC_GROUP_CLEAN].count || !groups[CYC_GROUP_INTERRUPTED].count));
}
