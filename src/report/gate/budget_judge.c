/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/gate/budget.h"

#include "base/clock.h"
#include "base/text.h"
#include "report/rows.h"

#include <math.h>
#include <string.h>

const char *cyc_verdict_name(enum cyc_verdict verdict)
{
	static const char *const names[] = { "ok", "over", "undecided", "unmeasured" };

	return names[verdict];
}

/* long double holds every 64-bit count exactly on x86-64 and AArch64. */
static enum cyc_verdict compare(long double low, long double high, long double least, long double most)
{
	if (high <= least)
		return CYC_VERDICT_MET;
	return low > most ? CYC_VERDICT_OVER : CYC_VERDICT_UNDECIDED;
}

static long double figure(const struct cyc_budget *budget, const struct cyc_series *series,
			  enum cyc_side side)
{
	const struct cyc_extent extent = cyc_series_extent(series, budget->group, side);

	if (budget->statistic == CYC_STAT_QUANTILE)
		return cyc_series_quantile(series, budget->group, side, budget->quantile);
	if (budget->statistic == CYC_STAT_MEAN && cyc_series_is_estimated(series))
		return cyc_series_mean(series, budget->group, side);
	if (budget->statistic == CYC_STAT_MIN || extent.min == extent.max)
		return extent.min;
	if (budget->statistic == CYC_STAT_MAX)
		return extent.max;
	return extent.sum / (double)cyc_series_size(series, budget->group);
}

static struct cyc_label format_figure(long double cycles)
{
	return cycles < 1e15L ? cyc_format_cycles((double)cycles) : cyc_format_count((uint64_t)cycles);
}

static struct cyc_phrase describe(const struct cyc_result *result, long double low, long double high)
{
	const struct cyc_phrase cycles =
		low < high ? cyc_phrase("%s to %s cycles", format_figure(low).text, format_figure(high).text)
			   : cyc_phrase("%s cycles", format_figure(high).text);

	if (!result->clock.hz)
		return cycles;
	return cyc_phrase("%s (%s%s)", cycles.text, low < high ? "up to " : "",
			  cyc_format_time(result, (double)high).text);
}

bool cyc_drop_may_hide_worst(enum cyc_drop_cause cause)
{
	return cause != CYC_DROP_TOO_SHORT;
}

static uint64_t count_unknown_calls(const struct cyc_budget *budget, const uint64_t *drops)
{
	uint64_t count = 0;

	for (enum cyc_drop_cause cause = 0; cause < CYC_DROP_CAUSE_COUNT; cause++)
		if (cyc_drop_may_hide_worst(cause) &&
		    (cause != CYC_DROP_PENDING || budget->series == CYC_IRQ_LATENCY))
			count += CYC_MIN(drops[cause], UINT64_MAX - count);
	return count;
}

/* Whether a maximum or a high percentile would pass the limit if the unknown calls were the longest. */
static bool depends_on_unknown_calls(const struct cyc_budget *budget, const struct cyc_series *series,
				     uint64_t unknown, long double limit)
{
	if (!unknown || budget->statistic != CYC_STAT_QUANTILE || budget->quantile <= 0.5)
		return unknown && budget->statistic == CYC_STAT_MAX;

	const double seen = (double)cyc_series_size(series, budget->group);
	/* 0.99 * 100 must not round up to the next rank. */
	const double rank = ceil(budget->quantile * (seen + (double)unknown) * (1 - 1e-12));

	return rank > seen ||
	       cyc_series_quantile(series, budget->group, CYC_SIDE_HIGH, (rank - 0.5) / seen) > limit;
}

/* Neither method can count what it misses, and sampling sees short runs whole more often than long ones. */
static bool depends_on_unseen_calls(const struct cyc_budget *budget, enum cyc_method method)
{
	if (method == CYC_METHOD_SAMPLE)
		return budget->statistic == CYC_STAT_MAX || budget->statistic == CYC_STAT_QUANTILE;
	return method == CYC_METHOD_FRAMES && budget->statistic == CYC_STAT_MAX;
}

void cyc_budget_leave_undecided(struct cyc_budget *budget, const char *why)
{
	budget->verdict = CYC_VERDICT_UNDECIDED;
	budget->finding = cyc_phrase("%s, %s", budget->finding.text, why);
}

static void judge_series(struct cyc_budget *budget, const struct cyc_result *result,
			 const struct cyc_series *series, const uint64_t *drops, enum cyc_method method)
{
	const uint64_t seen = cyc_series_size(series, budget->group);

	budget->verdict = CYC_VERDICT_UNMEASURED;
	if (!seen && !(budget->statistic == CYC_STAT_MEAN && cyc_series_is_estimated(series))) {
		budget->finding =
			cyc_phrase("no %scall was timed", budget->group == CYC_GROUP_CLEAN ? "clean " : "");
		return;
	}

	const long double low = figure(budget, series, CYC_SIDE_LOW);
	const long double high = figure(budget, series, CYC_SIDE_HIGH);
	const long double limit = budget->in_time
					  ? (long double)budget->limit * result->clock.hz / CYC_NS_PER_S
					  : budget->limit;
	const long double slack = budget->in_time ? limit * result->clock.error : 0;
	const uint64_t unknown = count_unknown_calls(budget, drops);

	budget->finding = describe(result, low, high);
	if (budget->statistic == CYC_STAT_MAX)
		budget->finding = cyc_phrase("%s, the largest of %s seen", budget->finding.text,
					     cyc_format_count(seen).text);
	budget->verdict = compare(low, high, limit - slack, limit + slack);

	const bool met = budget->verdict == CYC_VERDICT_MET;

	if (budget->in_time && !result->clock.hz)
		cyc_budget_leave_undecided(budget, "the clock is unknown: give --clock");
	else if (budget->verdict == CYC_VERDICT_UNDECIDED && (high <= limit || low > limit))
		cyc_budget_leave_undecided(budget, "within the clock's error: give --clock");
	else if (met && drops[CYC_DROP_NOT_RETURNED] && budget->statistic != CYC_STAT_MIN)
		cyc_budget_leave_undecided(budget, "but a call never returned");
	else if (met && depends_on_unseen_calls(budget, method))
		cyc_budget_leave_undecided(budget, "but this method sees only some of the calls");
	else if (met && depends_on_unknown_calls(budget, series, unknown, limit - slack))
		cyc_budget_leave_undecided(budget, cyc_phrase("but the %s dropped may have been longer",
							      cyc_format_count(unknown).text)
							   .text);
}

static bool find_share(const struct cyc_result *result, const char *name, struct cyc_share *share)
{
	const struct cyc_function *function;
	struct cyc_error ignored;

	/* A task is often named after its function, but covers more. */
	for (size_t i = 0; result->task_shares.total && i < result->tasks.count; i++) {
		if (strcmp(result->tasks.items[i].name, name) == 0) {
			*share = cyc_shares_get(&result->task_shares, result->tasks.items[i].id);
			return true;
		}
	}
	if (!result->functions.total || cyc_result_function(result, name, &function, &ignored) != 0)
		return false;
	*share = cyc_shares_get(&result->functions, function->address);
	return true;
}

static void judge_share(struct cyc_budget *budget, const struct cyc_result *result)
{
	struct cyc_share share;

	if (!find_share(result, budget->name, &share)) {
		budget->finding = cyc_phrase("%s", result->functions.total ? "no such function or task"
									   : "no samples were taken");
		return;
	}
	budget->verdict =
		compare(share.share - share.error, share.share + share.error, budget->share, budget->share);
	budget->finding =
		cyc_phrase("%s, give or take %.2f", cyc_format_share(share.share).text, share.error * 100);
}

static int severity(enum cyc_verdict verdict)
{
	return verdict == CYC_VERDICT_OVER ? 2 : verdict != CYC_VERDICT_MET;
}

/* Each place of that name must meet it; "masked" stands for all places. False if there is none. */
static bool judge_places(struct cyc_budget *budget, const struct cyc_result *result)
{
	const bool takes_all = strcmp(budget->name, "masked") == 0;
	struct cyc_budget worst = *budget;
	uint64_t longest = 0;
	size_t named = 0, judged = 0, unwatched = 0;

	worst.finding = cyc_phrase("it was not seen to mask interrupts");
	for (size_t i = 0; i < result->timings.count; i++) {
		const struct cyc_timing *timing = &result->timings.items[i];
		const uint64_t most = cyc_series_extent(&timing->series, CYC_GROUP_ALL, CYC_SIDE_HIGH).max;

		if (!takes_all && strcmp(timing->name, budget->name) != 0)
			continue;
		named++;
		unwatched += timing->place == CYC_PLACE_NOT_SEEN || timing->place == CYC_PLACE_UNWATCHED;
		if (timing->place != CYC_PLACE_RAN)
			continue;
		judge_series(budget, result, &timing->series, timing->drops, timing->method);
		if (takes_all)
			budget->finding = cyc_phrase("%.60s: %s", timing->name, budget->finding.text);
		if (!judged++ || severity(budget->verdict) > severity(worst.verdict) ||
		    (severity(budget->verdict) == severity(worst.verdict) && most > longest)) {
			worst = *budget;
			longest = most;
		}
	}
	*budget = worst;
	if (budget->verdict == CYC_VERDICT_MET && unwatched)
		cyc_budget_leave_undecided(budget, cyc_phrase("but %s may have run unwatched",
							      cyc_phrase_count(unwatched, "place").text)
							   .text);
	return named;
}

static void judge(struct cyc_budget *budget, const struct cyc_result *result)
{
	struct cyc_nearest nearest = { .typed = budget->name };

	budget->verdict = CYC_VERDICT_UNMEASURED;
	if (budget->statistic == CYC_STAT_SHARE) {
		judge_share(budget, result);
		return;
	}
	if (cyc_result_has_places(result) && !budget->names_series && judge_places(budget, result))
		return;
	for (size_t i = 0; !budget->names_series && i < result->timings.count; i++) {
		const struct cyc_timing *timing = &result->timings.items[i];

		if (strcmp(timing->name, budget->name) == 0) {
			judge_series(budget, result, &timing->series, timing->drops, timing->method);
			return;
		}
		cyc_nearest_offer(&nearest, timing->name);
	}
	for (size_t i = 0; i < result->irqs.count; i++) {
		const struct cyc_irq *irq = &result->irqs.items[i];

		if (strcmp(irq->name, budget->name) == 0) {
			judge_series(budget, result, &irq->series[budget->series], irq->drops, irq->method);
			return;
		}
		cyc_nearest_offer(&nearest, irq->name);
	}
	budget->finding = nearest.best ? cyc_phrase("never measured; did you mean %s?", nearest.best)
				       : cyc_phrase("never measured");
	cyc_text_clean(budget->finding.text);
}

void cyc_budgets_judge(struct cyc_budgets *budgets, const struct cyc_result *result)
{
	for (size_t i = 0; i < budgets->count; i++)
		judge(&budgets->items[i], result);
}

size_t cyc_budgets_failed(const struct cyc_budgets *budgets)
{
	size_t failed = 0;

	for (size_t i = 0; i < budgets->count; i++)
		failed += budgets->items[i].verdict != CYC_VERDICT_MET;
	return failed;
}
