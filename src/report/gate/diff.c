/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/gate/diff.h"

#include "report/gate/budget.h"
#include "result/names.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Noise is stated at 99.9%, where errors are at 95%: a gate runs often, and on many figures. */
#define DEVIATIONS 3.29
#define STRICTER (DEVIATIONS / 1.96)
/* Fewer clean calls say too little to stand for the rest. */
#define CLEAN_CALLS_MIN 5
/* Shares that move less are not told: among thousands of functions, some would by chance. */
#define SHARE_STEP_MIN 0.005
/* Relative. JSON has 15 digits, and a result must equal its own JSON. */
#define ROUNDING 1e-12

struct comparison {
	struct cyc_diff *diff;
	size_t compared;
	bool failed; /* memory ran out */
};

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
static void judge(struct comparison *comparison, struct cyc_change change, double chance, double bounds,
		  bool hides_calls)
{
	const double noise = chance + bounds;
	const double base = change.before > 0 ? change.before : 1;
	const double step =
		fabs(change.after - change.before) > ROUNDING * base ? change.after - change.before : 0;

	change.change = step / base;
	change.noise = noise / base;

	/* Exactly 5% is not over 5%, whatever the rounding. */
	const bool over = change.change > comparison->diff->limit + ROUNDING;

	if (fabs(step) > noise)
		change.kind = step > 0 ? CYC_CHANGE_SLOWER : CYC_CHANGE_FASTER;
	else if (over && comparison->diff->gated && !change.is_share)
		change.kind = CYC_CHANGE_UNCLEAR;
	/* What only the bounds hide fails as undecided, as a budget does. */
	change.fails = over && step > chance;
	if (hides_calls && !change.fails) {
		change.kind = CYC_CHANGE_DROPPED;
		change.fails = true;
	}
	comparison->compared++;
	add(comparison, change);
}

/* How far chance may move the mean. */
static double scatter(const struct cyc_summary_mean *calls)
{
	const double degrees = fmin(calls->count - 1, 1e9);

	return degrees < 1 ? 0 : STRICTER * cyc_student_t((uint64_t)degrees) * calls->stddev / sqrt(degrees);
}

/* Cores differ because their work does, which is no noise. So each is held against itself, and the noise is
 * the scatter of those ratios. Negative unless both results have the same cores. */
static double paired_scatter(const struct cyc_summary_row *before, const struct cyc_summary_row *after)
{
	const size_t count = before->cores.count;
	double mean = 0;
	double squares = 0;

	if (count < 2 || count != after->cores.count)
		return -1;
	for (size_t i = 0; i < count; i++) {
		const struct cyc_summary_core *old = &before->cores.items[i];
		const struct cyc_summary_core *new = &after->cores.items[i];

		if (strcmp(old->name, new->name) != 0 || old->count != new->count || old->cycles <= 0)
			return -1;

		const double ratio = new->cycles / old->cycles;
		const double gap = ratio - mean;

		mean += gap / (double)(i + 1);
		squares += gap * (ratio - mean);
	}
	return STRICTER * cyc_student_t(count - 1) * sqrt(squares / (double)count / (double)(count - 1)) *
	       before->groups[CYC_GROUP_ALL].mean;
}

static bool has_calls(const struct cyc_summary_row *row, enum cyc_group group)
{
	return row && row->groups[group].count > 0;
}

static bool has_enough_clean(const struct cyc_summary_row *row)
{
	return row->groups[CYC_GROUP_CLEAN].count >= fmin(CLEAN_CALLS_MIN, row->groups[CYC_GROUP_ALL].count);
}

/* NULL if no call's own time is known. */
static const struct cyc_summary_mean *own_mean(const struct cyc_summary_row *row)
{
	if (row->own != CYC_OWN_NONE && has_calls(row, CYC_GROUP_CLEAN))
		return &row->groups[CYC_GROUP_CLEAN];
	return row->own == CYC_OWN_ALL ? &row->groups[CYC_GROUP_ALL] : NULL;
}

/* A host that stalls loses calls of any length alike, which does not move the mean. */
static double count_suspect_drops(const struct cyc_summary_row *row)
{
	double count = 0;

	for (enum cyc_drop_cause cause = 0; cause < CYC_DROP_CAUSE_COUNT; cause++)
		if (cyc_drop_may_hide_worst(cause) && cause != CYC_DROP_HOST_STALLED)
			count += (double)row->drops[cause];
	return count;
}

/* A call that now overruns its period is dropped by polling, and the mean of the rest looks as before. */
static bool drops_more(const struct cyc_summary_row *before, const struct cyc_summary_row *after)
{
	const double old = count_suspect_drops(before);
	const double new = count_suspect_drops(after);
	const double old_calls = old + before->groups[CYC_GROUP_ALL].count;
	const double new_calls = new + after->groups[CYC_GROUP_ALL].count;
	const double share = (old + new) / (old_calls + new_calls);

	return new / new_calls - old / old_calls >
	       DEVIATIONS *sqrt(share * (1 - share) * (1 / old_calls + 1 / new_calls));
}

static void compare_means(struct comparison *comparison, struct cyc_change change,
			  const struct cyc_summary_row *before, const struct cyc_summary_row *after)
{
	const bool alike = (before->own == CYC_OWN_ALL) == (after->own == CYC_OWN_ALL);
	const bool clean = !alike || (has_enough_clean(before) && has_enough_clean(after));
	const struct cyc_summary_mean *old =
		alike ? &before->groups[clean ? CYC_GROUP_CLEAN : CYC_GROUP_ALL] : own_mean(before);
	const struct cyc_summary_mean *new =
		alike ? &after->groups[clean ? CYC_GROUP_CLEAN : CYC_GROUP_ALL] : own_mean(after);

	if (!old || !new) {
		change.kind = CYC_CHANGE_UNLIKE;
		change.before = before->groups[CYC_GROUP_ALL].mean;
		change.after = after->groups[CYC_GROUP_ALL].mean;
		change.fails = true;
		comparison->compared++;
		add(comparison, change);
		return;
	}

	const double paired = paired_scatter(before, after);

	change.clean_only = clean && (has_calls(before, CYC_GROUP_INTERRUPTED) ||
				      has_calls(after, CYC_GROUP_INTERRUPTED));
	change.before = old->mean;
	change.after = new->mean;
	judge(comparison, change, paired >= 0 ? paired : hypot(scatter(old), scatter(new)),
	      old->slack + new->slack, drops_more(before, after));
}

/* Gets two rows of one name, either of which may be NULL, and a change that has the name. */
typedef void compare_rows(struct comparison *comparison, struct cyc_change change,
			  const struct cyc_summary_row *before, const struct cyc_summary_row *after);

static void compare_series(struct comparison *comparison, struct cyc_change change,
			   const struct cyc_summary_row *before, const struct cyc_summary_row *after)
{
	const bool was_timed = has_calls(before, CYC_GROUP_ALL);
	const bool is_timed = has_calls(after, CYC_GROUP_ALL);

	/* A longer period is not slower code. */
	if (change.aspect == cyc_irq_series_name(CYC_IRQ_PERIOD))
		return;
	if (was_timed && is_timed) {
		compare_means(comparison, change, before, after);
		return;
	}
	change.kind = is_timed ? CYC_CHANGE_NEW : CYC_CHANGE_GONE;
	change.before = was_timed ? before->groups[CYC_GROUP_ALL].mean : 0;
	change.after = is_timed ? after->groups[CYC_GROUP_ALL].mean : 0;
	change.fails = !is_timed;
	if (was_timed || is_timed) {
		add(comparison, change);
	} else if (after && after->untimed) {
		/* An interrupt may be listed only because it is enabled, and never have come. */
		change.kind = CYC_CHANGE_UNTIMED;
		change.fails = !after->aspect || after->has_drops;
		add(comparison, change);
	}
}

static void compare_function(struct comparison *comparison, struct cyc_change change,
			     const struct cyc_summary_row *before, const struct cyc_summary_row *after)
{
	const struct cyc_share old = before ? before->share : (struct cyc_share){ 0 };
	const struct cyc_share new = after ? after->share : (struct cyc_share){ 0 };
	const double noise = fmax(SHARE_STEP_MIN, STRICTER * hypot(old.error, new.error));

	change.is_share = true;
	change.before = old.share;
	change.after = new.share;
	if (fabs(change.after - change.before) <= noise)
		return;
	if (before && after) {
		judge(comparison, change, noise, 0, false);
		return;
	}
	/* Inlining moves time between names; if it really grew, the load shows it. */
	change.kind = after ? CYC_CHANGE_NEW : CYC_CHANGE_GONE;
	add(comparison, change);
}

static int compare_names(const struct cyc_summary_row *a, const struct cyc_summary_row *b)
{
	const int order = strcmp(a->name, b->name);

	return order || !a->aspect ? order : strcmp(a->aspect, b->aspect);
}

struct entry {
	const struct cyc_summary_row *row;
};

/* Rows of one name, such as interrupts that share a handler, keep their order. */
static int compare_entries(const void *left, const void *right)
{
	const struct cyc_summary_row *a = ((const struct entry *)left)->row;
	const struct cyc_summary_row *b = ((const struct entry *)right)->row;
	const int order = compare_names(a, b);

	return order ? order : CYC_COMPARE(a, b);
}

/* free() it. NULL when memory runs out. */
static struct entry *sort_by_name(const struct cyc_summary_rows *rows)
{
	struct entry *sorted = calloc(rows->count + 1, sizeof(*sorted));

	if (!sorted)
		return NULL;
	for (size_t i = 0; i < rows->count; i++)
		sorted[i].row = &rows->items[i];
	qsort(sorted, rows->count, sizeof(*sorted), compare_entries);
	return sorted;
}

/* The partner of each row of after, and then of each row of before; its row is NULL where there is none.
 * free() it. NULL when memory runs out. */
static struct entry *find_partners(const struct cyc_summary_rows *before,
				   const struct cyc_summary_rows *after)
{
	struct entry *old = sort_by_name(before);
	struct entry *new = sort_by_name(after);
	struct entry *partners =
		old && new ? calloc(after->count + before->count + 1, sizeof(*partners)) : NULL;

	for (size_t i = 0, j = 0; partners && i < before->count && j < after->count;) {
		const int order = compare_names(old[i].row, new[j].row);

		if (!order) {
			partners[new[j].row - after->items] = old[i];
			partners[after->count + (size_t)(old[i].row - before->items)] = new[j];
		}
		i += order <= 0;
		j += order >= 0;
	}
	free(old);
	free(new);
	return partners;
}

static struct cyc_change change_of(const struct cyc_summary_row *row)
{
	return (struct cyc_change){ .name = row->name, .aspect = row->aspect };
}

/* In the order of the new result, and then what only the old one has. */
static void compare_lists(struct comparison *comparison, const struct cyc_summary_rows *before,
			  const struct cyc_summary_rows *after, compare_rows *compare)
{
	struct entry *partners = find_partners(before, after);

	comparison->failed |= !partners;
	for (size_t i = 0; partners && i < after->count; i++) {
		struct cyc_change change = change_of(&after->items[i]);

		if (partners[i].row)
			change.cause = cyc_tree_find_cause(&partners[i].row->tree, &after->items[i].tree);
		compare(comparison, change, partners[i].row, &after->items[i]);
	}
	for (size_t i = 0; partners && i < before->count; i++)
		if (!partners[after->count + i].row)
			compare(comparison, change_of(&before->items[i]), &before->items[i], NULL);
	free(partners);
}

/* The share of samples that found the core running code. */
static double load_of(const struct cyc_summary *summary, double *error)
{
	double load = 1;

	for (enum cyc_sample_state state = 0; state < CYC_SAMPLE_STATE_COUNT; state++) {
		load -= summary->states[state].share;
		*error = hypot(*error, summary->states[state].error);
	}
	return load;
}

static void compare_profiles(struct comparison *comparison)
{
	const struct cyc_diff *diff = comparison->diff;
	struct cyc_change change = { .name = "[load]", .is_share = true };
	double error = 0;

	change.before = load_of(diff->before, &error);
	change.after = load_of(diff->after, &error);
	judge(comparison, change, STRICTER * error, 0, false);
	compare_lists(comparison, &diff->before->functions, &diff->after->functions, compare_function);
}

int cyc_diff_compare(struct cyc_diff *diff, struct cyc_error *err)
{
	struct comparison comparison = { .diff = diff };

	compare_lists(&comparison, &diff->before->timings, &diff->after->timings, compare_series);
	compare_lists(&comparison, &diff->before->irqs, &diff->after->irqs, compare_series);
	if (diff->before->has_profile && diff->after->has_profile)
		compare_profiles(&comparison);
	if (comparison.failed)
		return cyc_fail_memory(err);
	if (!comparison.compared && !diff->failures)
		return cyc_fail(err, CYC_INVALID,
				"the two results have nothing in common: no timing of one name, and not both "
				"a profile");
	return 0;
}
