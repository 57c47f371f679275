/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "firmware/rate.h"

#include "base/array.h"
#include "base/clock.h"

#include <math.h>

/* Among readings this close together, the one whose time is best known wins. */
#define NEARBY_NS (10 * CYC_NS_PER_MS)

static uint64_t width(struct cyc_moment moment)
{
	return moment.before_ns - moment.after_ns;
}

static double middle(struct cyc_moment moment)
{
	return (double)moment.after_ns + (double)width(moment) / 2;
}

void cyc_rate_note(struct cyc_rate *rate, uint64_t cycles, struct cyc_moment moment)
{
	const struct cyc_rate_anchor anchor = { cycles, moment };

	if (!rate->open || (moment.after_ns < rate->first.moment.before_ns + NEARBY_NS &&
			    width(moment) < width(rate->first.moment)))
		rate->first = rate->last = anchor;
	else if (moment.after_ns > rate->last.moment.before_ns + NEARBY_NS ||
		 width(moment) <= width(rate->last.moment))
		rate->last = anchor;
	rate->open = true;
}

void cyc_rate_break(struct cyc_rate *rate)
{
	const double ns = middle(rate->last.moment) - middle(rate->first.moment);

	if (rate->open && ns > 0) {
		rate->cycles += (double)(rate->last.cycles - rate->first.cycles);
		rate->ns += ns;
		rate->doubt_ns += (double)(width(rate->first.moment) + width(rate->last.moment)) / 2;
	}
	rate->open = false;
}

double cyc_rate_get(const struct cyc_rate *rate, double *error)
{
	struct cyc_rate all = *rate;

	cyc_rate_break(&all);
	*error = all.ns > 0 ? all.doubt_ns / all.ns : 1;
	return all.ns > 0 ? all.cycles / all.ns * (double)CYC_NS_PER_S : 0;
}

void cyc_ratio_add(struct cyc_ratio *ratio, uint64_t part, uint64_t whole)
{
	ratio->slices++;
	ratio->part += (double)part;
	ratio->whole += (double)whole;
	ratio->part_squares += (double)part * (double)part;
	ratio->whole_squares += (double)whole * (double)whole;
	ratio->products += (double)part * (double)whole;
}

double cyc_ratio_get(const struct cyc_ratio *ratio, double *error)
{
	*error = 1;
	if (ratio->part == 0)
		return 0;

	const double p = ratio->part / ratio->whole;
	const double residue = ratio->part_squares - 2 * p * ratio->products + p * p * ratio->whole_squares;

	if (ratio->slices > 1) {
		const double between =
			residue * ratio->slices / (ratio->slices - 1) / (ratio->whole * ratio->whole);
		const double binomial = p * (1 - p) / ratio->whole;
		/* Close to Student's t. */
		const double t = 2 + 5 / (ratio->slices - 1);

		*error = t * sqrt(CYC_MAX(between, binomial)) / p;
	}
	return p;
}
