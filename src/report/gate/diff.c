/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/gate/diff.h"

#include "result/names.h"

#include <math.h>

/* Noise is stated at 99.9%, where errors are at 95%: a gate runs often, and on many figures. */
#define STRICTER (3.29 / 1.96)
/* Fewer clean calls say too little to stand for the rest. */
#define CLEAN_CALLS_MIN 5
/* Shares that move less are not told: among thousands of functions, some would by chance. */
#define SHARE_STEP_MIN 0.005

struct comparison {
	struct cyc_diff *diff;
	size_t compared;
	bool failed; /* memory ran out */
};

static double number(const json_t *object, const char *key)
{
	return json_number_value(json_object_get(object, key));
}

static const char *name_of(const json_t *row)
{
	const char *name = json_string_value(json_object_get(row, "name"));

	return name ? name : "";
}

static void add(struct comparison *comparison, struct cyc_change change)
{
	struct cyc_change *added = cyc_array_push(&comparison->diff->changes);

	change.fails &= comparison->diff->gated;
	comparison->diff->failures += change.fails;
	comparison->failed |= !added;
	if (added)
		*added = change;
}

/* Chance and the method's bounds are in the unit of the figures. */
static void judge(struct comparison *comparison, struct cyc_change change, double chance, double bounds)
{
	const double noise = chance + bounds;
	const double step = change.after - change.before;
	const double base = change.before > 0 ? change.before : 1;

	change.change = step / base;
	change.noise = noise / base;

	/* Exactly 5% is not over 5%, whatever the rounding. */
	const bool over = change.change > comparison->diff->limit + 1e-12;

	if (fabs(step) > noise)
		change.kind = step > 0 ? CYC_CHANGE_SLOWER : CYC_CHANGE_FASTER;
	else if (over && comparison->diff->gated && !change.is_share)
		change.kind = CYC_CHANGE_UNCLEAR;
	/* What only the bounds hide fails as undecided, as a budget does. */
	change.fails = over && step > chance;
	comparison->compared++;
	add(comparison, change);
}

static bool has_figure(const json_t *stats)
{
	return number(stats, "count") > 0 && json_is_number(json_object_get(stats, "mean"));
}

/* How far chance may move the mean. */
static double scatter(const json_t *stats)
{
	const double degrees = fmin(number(stats, "count") - 1, 1e9);

	return degrees < 1 ? 0
			   : STRICTER * cyc_student_t((uint64_t)degrees) * number(stats, "stddev") /
				     sqrt(degrees);
}

/* How far the method's bounds may. */
static double slack(const json_t *stats)
{
	return (number(stats, "mean_high") - number(stats, "mean_low")) / 2;
}

/* Cores differ because their work does, which is no noise. So each is held against itself, and the noise is
 * the scatter of those ratios. Negative unless both results have the same cores. */
static double paired_scatter(const json_t *before, const json_t *after)
{
	const json_t *old_cores = json_object_get(before, "cores");
	const json_t *new_cores = json_object_get(after, "cores");
	const size_t count = json_array_size(old_cores);
	double mean = 0;
	double squares = 0;

	if (count < 2 || count != json_array_size(new_cores))
		return -1;
	for (size_t i = 0; i < count; i++) {
		const json_t *old = json_array_get(old_cores, i);
		const json_t *new = json_array_get(new_cores, i);

		if (!json_equal(json_object_get(old, "core"), json_object_get(new, "core")) ||
		    number(old, "count") != number(new, "count") || number(old, "cycles") <= 0)
			return -1;

		const double ratio = number(new, "cycles") / number(old, "cycles");
		const double gap = ratio - mean;

		mean += gap / (double)(i + 1);
		squares += gap * (ratio - mean);
	}
	return STRICTER * cyc_student_t(count - 1) * sqrt(squares / (double)count / (double)(count - 1)) *
	       number(before, "mean");
}

static bool has_enough_clean(const json_t *stats)
{
	return number(json_object_get(stats, "clean"), "count") >=
	       fmin(CLEAN_CALLS_MIN, number(stats, "count"));
}

static void compare_series(struct comparison *comparison, struct cyc_change change, const json_t *before,
			   const json_t *after)
{
	if (!has_figure(before) || !has_figure(after)) {
		change.kind = has_figure(after) ? CYC_CHANGE_NEW : CYC_CHANGE_GONE;
		change.before = number(before, "mean");
		change.after = number(after, "mean");
		change.fails = change.kind == CYC_CHANGE_GONE;
		if (has_figure(before) || has_figure(after))
			add(comparison, change);
		return;
	}

	const double paired = paired_scatter(before, after);

	if (has_enough_clean(before) && has_enough_clean(after)) {
		change.clean_only = has_figure(json_object_get(before, "interrupted")) ||
				    has_figure(json_object_get(after, "interrupted"));
		before = json_object_get(before, "clean");
		after = json_object_get(after, "clean");
	}
	change.before = number(before, "mean");
	change.after = number(after, "mean");
	judge(comparison, change, paired >= 0 ? paired : hypot(scatter(before), scatter(after)),
	      slack(before) + slack(after));
}

/* The compare_ functions below get two rows of one name, either of which may be NULL. */

static void compare_timing(struct comparison *comparison, const char *name, const json_t *before,
			   const json_t *after)
{
	compare_series(comparison, (struct cyc_change){ .name = name }, before, after);
}

static void compare_irq(struct comparison *comparison, const char *name, const json_t *before,
			const json_t *after)
{
	for (enum cyc_irq_series series = 0; series < CYC_IRQ_SERIES_COUNT; series++) {
		const char *aspect = cyc_irq_series_name(series);

		/* A longer period is not slower code. */
		if (series != CYC_IRQ_PERIOD)
			compare_series(comparison, (struct cyc_change){ .name = name, .aspect = aspect },
				       json_object_get(before, aspect), json_object_get(after, aspect));
	}
}

static double share_noise(const json_t *before, const json_t *after)
{
	return fmax(SHARE_STEP_MIN, STRICTER * hypot(number(before, "error"), number(after, "error")));
}

static void compare_function(struct comparison *comparison, const char *name, const json_t *before,
			     const json_t *after)
{
	struct cyc_change change = {
		.name = name,
		.is_share = true,
		.before = number(before, "share"),
		.after = number(after, "share"),
	};

	if (fabs(change.after - change.before) <= share_noise(before, after))
		return;
	if (before && after) {
		judge(comparison, change, share_noise(before, after), 0);
		return;
	}
	/* Inlining moves time between names; if it really grew, the load shows it. */
	change.kind = after ? CYC_CHANGE_NEW : CYC_CHANGE_GONE;
	add(comparison, change);
}

static void compare_lists(struct comparison *comparison, const char *key,
			  void (*compare)(struct comparison *, const char *, const json_t *, const json_t *))
{
	const json_t *before = json_object_get(comparison->diff->before, key);
	const json_t *after = json_object_get(comparison->diff->after, key);
	json_t *unmatched = json_object();
	json_t *row;
	size_t i;

	json_array_foreach(before, i, row)
		comparison->failed |= json_object_set(unmatched, name_of(row), row) != 0;
	json_array_foreach(after, i, row) {
		compare(comparison, name_of(row), json_object_get(unmatched, name_of(row)), row);
		json_object_del(unmatched, name_of(row));
	}
	json_array_foreach(before, i, row)
		if (json_object_get(unmatched, name_of(row)))
			compare(comparison, name_of(row), row, NULL);
	json_decref(unmatched);
}

/* The share of samples that found the core running code. */
static double load_of(const json_t *result, double *error)
{
	double load = 1;

	for (enum cyc_sample_state state = 0; state < CYC_SAMPLE_STATE_COUNT; state++) {
		const json_t *share =
			json_object_get(json_object_get(result, "states"), cyc_sample_state_name(state));

		load -= number(share, "share");
		*error = hypot(*error, number(share, "error"));
	}
	return load;
}

static void compare_profiles(struct comparison *comparison)
{
	struct cyc_change change = { .name = "[load]", .is_share = true };
	double error = 0;

	change.before = load_of(comparison->diff->before, &error);
	change.after = load_of(comparison->diff->after, &error);
	judge(comparison, change, STRICTER * error, 0);
	compare_lists(comparison, "functions", compare_function);
}

int cyc_diff_compare(struct cyc_diff *diff, struct cyc_error *err)
{
	struct comparison comparison = { .diff = diff };

	compare_lists(&comparison, "timings", compare_timing);
	compare_lists(&comparison, "irqs", compare_irq);
	if (number(diff->before, "samples") > 0 && number(diff->after, "samples") > 0)
		compare_profiles(&comparison);
	if (comparison.failed)
		return cyc_fail_memory(err);
	if (!comparison.compared && !diff->failures)
		return cyc_fail(err, CYC_INVALID,
				"the two results have nothing in common: no timing of one name, and not both "
				"a profile");
	return 0;
}
