/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "daemon/rhythm.h"

#include "base/array.h"
#include "base/clock.h"

#include <math.h>
#include <stdlib.h>

static uint64_t minute_at(uint64_t now_ns)
{
	return now_ns / (60 * CYC_NS_PER_S) + 1;
}

static struct cyc_rhythm_minute *present(struct cyc_rhythm *rhythm, uint64_t now_ns)
{
	struct cyc_rhythm_minute *minute = &rhythm->minutes[minute_at(now_ns) % 2];

	if (minute->number != minute_at(now_ns))
		*minute = (struct cyc_rhythm_minute){ .number = minute_at(now_ns) };
	return minute;
}

void cyc_rhythm_add_run(struct cyc_rhythm *rhythm, const struct cyc_call *duration, uint64_t now_ns)
{
	struct cyc_rhythm_minute *minute = present(rhythm, now_ns);

	minute->longest_run = CYC_MAX(minute->longest_run, duration->low);
	rhythm->worst = CYC_MAX(rhythm->worst, duration->low);
}

static int compare(const void *a, const void *b)
{
	return CYC_COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* An interrupt whose middle periods differ by half has no rhythm, and so can miss none. */
static void learn_period(struct cyc_rhythm *rhythm)
{
	const uint64_t *periods = rhythm->periods;

	qsort(rhythm->periods, CYC_RHYTHM_PERIODS, sizeof(*periods), compare);
	rhythm->usual_period = 2 * periods[CYC_RHYTHM_PERIODS * 2 / 3] < 3 * periods[1]
				       ? periods[CYC_RHYTHM_PERIODS / 2]
				       : 0;
	rhythm->period_count = 0;
}

void cyc_rhythm_add_period(struct cyc_rhythm *rhythm, const struct cyc_call *period, uint64_t now_ns)
{
	struct cyc_rhythm_minute *minute = present(rhythm, now_ns);
	const uint64_t usual = rhythm->usual_period;

	minute->longest_period = CYC_MAX(minute->longest_period, period->low);
	minute->shortest_period =
		minute->shortest_period ? CYC_MIN(minute->shortest_period, period->high) : period->high;
	if (usual && period->low > usual)
		rhythm->missed += (period->low + usual / 2) / usual - 1;
	rhythm->periods[rhythm->period_count++] = period->cycles;
	if (rhythm->period_count == CYC_RHYTHM_PERIODS)
		learn_period(rhythm);
}

static struct cyc_rhythm_minute recent(const struct cyc_rhythm *rhythm, uint64_t now_ns)
{
	struct cyc_rhythm_minute sum = { .shortest_period = UINT64_MAX };

	for (const struct cyc_rhythm_minute *minute = rhythm->minutes; minute < rhythm->minutes + 2;
	     minute++) {
		if (!minute->number || minute->number + 1 < minute_at(now_ns))
			continue;
		sum.number = minute->number;
		sum.longest_run = CYC_MAX(sum.longest_run, minute->longest_run);
		sum.longest_period = CYC_MAX(sum.longest_period, minute->longest_period);
		if (minute->shortest_period)
			sum.shortest_period = CYC_MIN(sum.shortest_period, minute->shortest_period);
	}
	return sum;
}

double cyc_rhythm_recent_worst(const struct cyc_rhythm *rhythm, uint64_t now_ns)
{
	const struct cyc_rhythm_minute sum = recent(rhythm, now_ns);

	return sum.number ? (double)sum.longest_run : NAN;
}

double cyc_rhythm_recent_jitter(const struct cyc_rhythm *rhythm, uint64_t now_ns)
{
	const struct cyc_rhythm_minute sum = recent(rhythm, now_ns);

	return sum.shortest_period == UINT64_MAX
		       ? NAN
		       : fmax((double)sum.longest_period - (double)sum.shortest_period, 0);
}
