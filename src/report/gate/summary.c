/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/gate/summary.h"

#include "report/cores.h"
#include "report/masked.h"
#include "report/rows.h"
#include "result/names.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct cyc_summary_row *cyc_summary_add_row(struct cyc_summary_rows *rows, const char *name)
{
	struct cyc_summary_row *row = cyc_array_push(rows);

	return row && (row->name = strdup(name)) ? row : NULL;
}

bool cyc_summary_add_core(struct cyc_summary_row *row, const char *name, double count, double cycles)
{
	struct cyc_summary_core *core = cyc_array_push(&row->cores);

	if (core)
		*core = (struct cyc_summary_core){ strdup(name), count, cycles };
	return core && core->name;
}

static struct cyc_summary_mean mean_of(const struct cyc_series *series, enum cyc_group group)
{
	const struct cyc_stats stats = cyc_series_stats(series, group);

	if (!stats.count)
		return (struct cyc_summary_mean){ 0 };

	const double width =
		cyc_series_mean(series, group, CYC_SIDE_HIGH) - cyc_series_mean(series, group, CYC_SIDE_LOW);

	return (struct cyc_summary_mean){
		.count = (double)stats.count,
		.mean = stats.min == stats.max ? (double)stats.min : stats.mean,
		.stddev = round(stats.stddev * 1000) / 1000, /* as JSON has it, so that both compare alike */
		.slack = stats.exact ? 0 : width / 2,
	};
}

static struct cyc_summary_row *add_series(struct cyc_summary_rows *rows, const char *name,
					  const struct cyc_series *series)
{
	struct cyc_summary_row *row = cyc_summary_add_row(rows, name);

	for (enum cyc_group group = 0; row && group <= CYC_GROUP_ALL; group++)
		row->groups[group] = mean_of(series, group);
	return row;
}

static int add_timing(struct cyc_summary *summary, const struct cyc_result *result, size_t index,
		      struct cyc_error *err)
{
	const struct cyc_timing *timing = &result->timings.items[index];
	struct cyc_summary_row *row = add_series(&summary->timings, timing->name, &timing->series);
	struct cyc_cores cores;

	if (!row || !cyc_tree_copy(&row->tree, &timing->trees.views[CYC_TREE_MEAN]))
		return cyc_fail_memory(err);

	memcpy(row->drops, timing->drops, sizeof(row->drops));
	row->untimed = !cyc_series_size(&timing->series, CYC_GROUP_ALL);
	row->own = cyc_timing_counts_own(timing)       ? CYC_OWN_ALL
		   : timing->method == CYC_METHOD_HALT ? CYC_OWN_CLEAN
						       : CYC_OWN_NONE;

	int status = cyc_cores_build(result, index, &cores, err);

	for (size_t i = 0; !status && i < cores.count; i++) {
		const struct cyc_core_time *core = &cores.items[i];

		if (!cyc_summary_add_core(row, core->name, (double)core->count, (double)core->cycles))
			status = cyc_fail_memory(err);
	}
	free(cores.items);
	return status;
}

/* A function is compared by its longest place, since lines and addresses change between builds. */
static int add_places(struct cyc_summary *summary, const struct cyc_result *result, struct cyc_error *err)
{
	struct cyc_masked_rows rows;
	int status = cyc_masked_rows_build(result, &rows, err);

	for (size_t i = 0; !status && i < rows.count; i++)
		if (rows.items[i].leads)
			status = add_timing(summary, result,
					    (size_t)(rows.items[i].timing - result->timings.items), err);
	free(rows.items);
	return status;
}

static int add_irq(struct cyc_summary *summary, const struct cyc_irq *irq, struct cyc_error *err)
{
	for (enum cyc_irq_series series = 0; series < CYC_IRQ_SERIES_COUNT; series++) {
		struct cyc_summary_row *row = add_series(&summary->irqs, irq->name, &irq->series[series]);

		if (!row)
			return cyc_fail_memory(err);
		row->aspect = cyc_irq_series_name(series);
		row->untimed = series == CYC_IRQ_DURATION && !cyc_irq_count(irq);
		row->has_drops = cyc_drops_total(irq->drops) > 0;
	}
	return 0;
}

static int add_profile(struct cyc_summary *summary, const struct cyc_result *result, struct cyc_error *err)
{
	struct cyc_rows rows;
	int status = cyc_rows_build(result, &(struct cyc_rows_request){ CYC_VIEW_FUNCTION }, &rows, err);

	summary->has_profile = true;
	for (enum cyc_sample_state state = 0; state < CYC_SAMPLE_STATE_COUNT; state++)
		summary->states[state] = cyc_shares_get(&result->functions, CYC_STATE_KEY(state));
	for (size_t i = 0; !status && i < rows.count; i++) {
		struct cyc_summary_row *row = cyc_summary_add_row(&summary->functions, rows.items[i].name);

		if (row)
			row->share = rows.items[i].share;
		else
			status = cyc_fail_memory(err);
	}
	cyc_rows_release(&rows);
	return status;
}

int cyc_summary_of_result(const struct cyc_result *result, struct cyc_summary *summary, struct cyc_error *err)
{
	int status = 0;

	*summary = (struct cyc_summary){ .clock_hz = (double)result->clock.hz,
					 .incomplete = result->incomplete.count > 0 };
	if (result->label && !(summary->label = strdup(result->label)))
		return cyc_fail_memory(err);
	if (cyc_result_has_places(result))
		status = add_places(summary, result, err);
	for (size_t i = 0; !status && !cyc_result_has_places(result) && i < result->timings.count; i++)
		status = add_timing(summary, result, i, err);
	for (size_t i = 0; !status && i < result->irqs.count; i++)
		status = add_irq(summary, &result->irqs.items[i], err);
	return status || !result->functions.total ? status : add_profile(summary, result, err);
}

static void release_rows(struct cyc_summary_rows *rows)
{
	for (size_t i = 0; i < rows->count; i++) {
		struct cyc_summary_row *row = &rows->items[i];

		for (size_t core = 0; core < row->cores.count; core++)
			free(row->cores.items[core].name);
		free(row->cores.items);
		cyc_tree_release(&row->tree);
		free(row->name);
	}
	free(rows->items);
}

void cyc_summary_release(struct cyc_summary *summary)
{
	release_rows(&summary->timings);
	release_rows(&summary->irqs);
	release_rows(&summary->functions);
	free(summary->label);
	*summary = (struct cyc_summary){ 0 };
}
