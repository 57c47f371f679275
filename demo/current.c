/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "motor.h"

#include <stdlib.h>

static int compare_samples(const void *left, const void *right)
{
	int32_t a = *(const int32_t *)left;
	int32_t b = *(const int32_t *)right;

	return (a > b) - (a < b);
}

int32_t current_median(void)
{
	int32_t sorted[HISTORY_LENGTH];

	for (size_t i = 0; i < HISTORY_LENGTH; i++)
		sorted[i] = motor.current_ma[i];
	qsort(sorted, HISTORY_LENGTH, sizeof(sorted[0]), compare_samples);
	return sorted[HISTORY_LENGTH / 2];
}

/* The largest magnitude, by halves. */
__attribute__((noinline)) int32_t current_peak(const int32_t *samples, size_t count)
{
	if (count == 1)
		return labs(samples[0]);

	int32_t first = current_peak(samples, count / 2);
	int32_t second = current_peak(samples + count / 2, count - count / 2);

	return (first + second + labs(first - second)) / 2;
}
