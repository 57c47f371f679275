/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "result/values.h"

#include "base/text.h"
#include "result/shares.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A power of two, so that every later step is a multiple of every earlier one. */
#define FIRST_TREND_STEP_NS (UINT64_C(1) << 18)
#define ERROR_PARTS 16

static void release_variable(struct cyc_watched *variable)
{
	free(variable->name);
	free(variable->enumerators);
	free(variable->enumerator_names);
	free(variable->trend.items);
	free(variable->samples);
}

static bool copy_enumerators(struct cyc_watched *variable)
{
	const struct cyc_enumerator *from = variable->type.enumerators;
	const size_t count = variable->type.enumerator_count;
	size_t size = 1;

	for (size_t i = 0; i < count; i++)
		size += strlen(from[i].name) + 1;
	variable->type.enumerators = variable->enumerators = calloc(count + 1, sizeof(*from));

	char *name = variable->enumerator_names = malloc(size);

	for (size_t i = 0; name && variable->enumerators && i < count; i++) {
		char *next = stpcpy(name, from[i].name) + 1;

		variable->enumerators[i] = (struct cyc_enumerator){ from[i].bits, cyc_text_clean(name) };
		name = next;
	}
	return name && variable->enumerators;
}

bool cyc_values_declare(struct cyc_values *values, const struct cyc_variable_event *event)
{
	if (event->id < values->variables.count)
		return true;

	struct cyc_watched variable = { .name = strdup(event->name),
					.type = event->type,
					.may_tear = event->may_tear,
					.trend_step_ns = FIRST_TREND_STEP_NS };
	struct cyc_watched *added =
		variable.name && copy_enumerators(&variable) ? cyc_array_push(&values->variables) : NULL;

	if (!added) {
		release_variable(&variable);
		return false;
	}
	cyc_text_clean(variable.name);
	*added = variable;
	return true;
}

static void widen(const struct cyc_value_type *type, union cyc_value *min, union cyc_value *max,
		  union cyc_value low, union cyc_value high)
{
	if (cyc_value_is_less(type, low, *min))
		*min = low;
	if (cyc_value_is_less(type, *max, high))
		*max = high;
}

void cyc_watched_add_sums(struct cyc_watched *variable, const struct cyc_value_sums *sums)
{
	struct cyc_value_sums *all = &variable->sums;

	if (sums->finite && !all->finite) {
		all->min = sums->min;
		all->max = sums->max;
	} else if (sums->finite) {
		widen(&variable->type, &all->min, &all->max, sums->min, sums->max);
	}
	if (sums->count)
		all->last = sums->last;
	all->count += sums->count;
	all->missed += sums->missed;
	all->finite += sums->finite;
	all->sum += sums->sum;
}

static void join_points(const struct cyc_value_type *type, struct cyc_trend_point *to,
			const struct cyc_trend_point *from)
{
	widen(type, &to->min, &to->max, from->min, from->max);
	to->count += from->count;
	to->sum += from->sum;
}

static void double_trend_step(struct cyc_watched *variable)
{
	struct cyc_trend_point *points = variable->trend.items;
	size_t count = 0;

	variable->trend_step_ns *= 2;
	for (size_t i = 0; i < variable->trend.count; i++) {
		points[i].at_ns -= points[i].at_ns % variable->trend_step_ns;
		if (count && points[count - 1].at_ns == points[i].at_ns)
			join_points(&variable->type, &points[count - 1], &points[i]);
		else
			points[count++] = points[i];
	}
	variable->trend.count = count;
}

bool cyc_watched_add_trend(struct cyc_watched *variable, const struct cyc_trend_point *point,
			   uint64_t step_ns)
{
	while (variable->trend_step_ns < CYC_MIN(step_ns, UINT64_C(1) << 62))
		double_trend_step(variable);

	const uint64_t at_ns = point->at_ns & ~(variable->trend_step_ns - 1);
	struct cyc_trend_point *last =
		variable->trend.count ? &variable->trend.items[variable->trend.count - 1] : NULL;

	if (last && last->at_ns >= at_ns) {
		join_points(&variable->type, last, point);
		return true;
	}
	if (!(last = cyc_array_push(&variable->trend)))
		return false;
	*last = (struct cyc_trend_point){ at_ns, point->min, point->max, point->count, point->sum };
	while (variable->trend.count > CYC_TREND_MAX)
		double_trend_step(variable);
	return true;
}

static size_t width_of(const struct cyc_values *values)
{
	return CYC_MIN(values->variables.count, CYC_MAX_VARIABLES);
}

static void keep_every_other(struct cyc_values *values)
{
	values->stamps.count = (values->stamps.count + 1) / 2;
	values->halvings++;
	for (size_t i = 0; i < values->stamps.count; i++) {
		values->stamps.items[i] = values->stamps.items[2 * i];
		for (size_t id = 0; id < width_of(values); id++)
			if (values->stamps.items[i].known >> id & 1)
				values->variables.items[id].samples[i] =
					values->variables.items[id].samples[2 * i];
	}
}

bool cyc_values_keep(struct cyc_values *values, const struct cyc_sample_stamp *stamp,
		     const union cyc_value *row, size_t limit_bytes)
{
	const size_t width = width_of(values);

	if (values->stamps.count >= limit_bytes / (sizeof(*stamp) + width * sizeof(*row)))
		keep_every_other(values);
	if (values->offered++ % (UINT64_C(1) << values->halvings))
		return true;

	struct cyc_sample_stamp *kept = cyc_array_push(&values->stamps);

	for (size_t id = 0; kept && id < width; id++) {
		struct cyc_watched *variable = &values->variables.items[id];

		if (variable->capacity < values->stamps.capacity) {
			union cyc_value *grown =
				reallocarray(variable->samples, values->stamps.capacity, sizeof(*row));

			if (!grown)
				return false;
			variable->samples = grown;
			variable->capacity = values->stamps.capacity;
		}
		variable->samples[values->stamps.count - 1] = row[id];
	}
	if (kept)
		*kept = *stamp;
	return kept;
}

static bool add_sample(struct cyc_watched *variable, uint64_t at_ns, union cyc_value value)
{
	const double number = cyc_value_number(&variable->type, value);
	const bool finite = isfinite(number);

	cyc_watched_add_sums(variable, &(struct cyc_value_sums){ .count = 1,
								 .finite = finite,
								 .min = value,
								 .max = value,
								 .last = value,
								 .sum = finite ? number : 0 });
	return !finite || cyc_watched_add_trend(
				  variable, &(struct cyc_trend_point){ at_ns, value, value, 1, number }, 0);
}

bool cyc_values_add(struct cyc_values *values, uint64_t at_ns, const struct cyc_values_event *event)
{
	const size_t width = width_of(values);

	values->has_cycles |= event->has_cycles;
	values->cycles_error = CYC_MAX(values->cycles_error, event->cycles_error);
	for (size_t i = 0; i < event->count; i++) {
		const union cyc_value *row = event->values + i * width;
		struct cyc_sample_stamp stamp = event->stamps[i];

		stamp.at_ns += at_ns;
		for (size_t id = 0; id < width; id++) {
			if (!(stamp.known >> id & 1))
				values->variables.items[id].sums.missed++;
			else if (!add_sample(&values->variables.items[id], stamp.at_ns, row[id]))
				return false;
		}
		if (!cyc_values_keep(values, &stamp, row, CYC_SAMPLES_LIVE_BYTES))
			return false;
	}
	return true;
}

uint64_t cyc_values_count(const struct cyc_values *values)
{
	uint64_t count = 0;

	for (size_t i = 0; i < values->variables.count; i++)
		count = CYC_MAX(count, values->variables.items[i].sums.count +
					       values->variables.items[i].sums.missed);
	return count;
}

double cyc_watched_mean(const struct cyc_watched *variable)
{
	const struct cyc_value_sums *sums = &variable->sums;

	/* Rounding in the sum must not put it outside the extremes. */
	return fmin(fmax(sums->sum / (double)sums->finite, cyc_value_number(&variable->type, sums->min)),
		    cyc_value_number(&variable->type, sums->max));
}

/* Neighbouring samples are not independent, so the error comes from the spread between long parts of the run.
 */
double cyc_watched_mean_error(const struct cyc_watched *variable)
{
	const size_t points = variable->trend.count, parts = CYC_MIN(points, ERROR_PARTS);
	const double mean = cyc_watched_mean(variable);
	const double range = cyc_value_number(&variable->type, variable->sums.max) -
			     cyc_value_number(&variable->type, variable->sums.min);
	double squares = 0;

	if (parts < 2)
		return range;
	for (size_t part = 0; part < parts; part++) {
		double residual = 0;

		for (size_t i = part * points / parts; i < (part + 1) * points / parts; i++)
			residual +=
				variable->trend.items[i].sum - mean * (double)variable->trend.items[i].count;
		squares += residual * residual;
	}
	return fmin(range, cyc_student_t(parts - 1) * sqrt(squares * (double)parts / (double)(parts - 1)) /
				   (double)variable->sums.finite);
}

void cyc_values_clear(struct cyc_values *values)
{
	for (size_t i = 0; i < values->variables.count; i++) {
		struct cyc_watched *variable = &values->variables.items[i];

		variable->sums = (struct cyc_value_sums){ 0 };
		variable->trend.count = 0;
		variable->trend_step_ns = FIRST_TREND_STEP_NS;
	}
	values->stamps.count = 0;
	values->cycles_error = values->offered = values->halvings = 0;
}

void cyc_values_release(struct cyc_values *values)
{
	for (size_t i = 0; i < values->variables.count; i++)
		release_variable(&values->variables.items[i]);
	free(values->variables.items);
	free(values->stamps.items);
	*values = (struct cyc_values){ 0 };
}
