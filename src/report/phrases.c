/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/phrases.h"

#include "base/clock.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

struct cyc_phrase cyc_phrase(const char *format, ...)
{
	struct cyc_phrase phrase;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(phrase.text, sizeof(phrase.text), format, arguments);
	va_end(arguments);
	return phrase;
}

struct cyc_phrase cyc_phrase_count(uint64_t count, const char *noun)
{
	return cyc_phrase("%s %s%s", cyc_format_count(count).text, noun, count == 1 ? "" : "s");
}

struct cyc_phrase cyc_phrase_accuracy(const struct cyc_stats *stats)
{
	if (stats->exact)
		return cyc_phrase("exact");
	return cyc_phrase("bounds up to %s apart", cyc_phrase_count(stats->widest, "cycle").text);
}

struct cyc_phrase cyc_phrase_clock(const struct cyc_result *result)
{
	const struct cyc_label hz = cyc_format_frequency((double)result->clock.hz);

	if (!result->clock.hz)
		return cyc_phrase("clock unknown");
	switch (result->clock.source) {
	case CYC_CLOCK_MEASURED:
		return cyc_phrase("%s (measured to %.2g%%)", hz.text, fmax(result->clock.error * 100, 0.01));
	case CYC_CLOCK_FIRMWARE:
		return cyc_phrase("%s (SystemCoreClock)", hz.text);
	case CYC_CLOCK_GIVEN:
		return cyc_phrase("%s (given)", hz.text);
	default:
		return cyc_phrase("%s", hz.text);
	}
}

struct cyc_phrase cyc_phrase_cost(const struct cyc_result *result)
{
	const struct cyc_progress_event *sums = &result->progress;

	if (!sums->halts)
		return cyc_phrase("no halts");

	const struct cyc_phrase halts =
		cyc_phrase("%s, %s halted", cyc_phrase_count(sums->halts, "halt").text,
			   cyc_format_seconds(cyc_seconds(sums->halted_ns)).text);

	if (!sums->ns || sums->halted_ns > sums->ns)
		return halts;
	return cyc_phrase("%s (%.1f%% of the run)", halts.text,
			  100 * (double)sums->halted_ns / (double)sums->ns);
}

struct cyc_label cyc_format_cycles(double cycles)
{
	if (!(cycles < 1e6))
		return cyc_format_count(cycles < 0x1p64 ? (uint64_t)round(cycles) : UINT64_MAX);

	const uint64_t tenths = (uint64_t)round(fmax(cycles, 0) * 10);
	struct cyc_label label = cyc_format_count(tenths / 10);
	char *end = strchr(label.text, '\0');

	if (tenths % 10)
		memcpy(end, (char[]){ '.', (char)('0' + tenths % 10), '\0' }, 3);
	return label;
}

struct cyc_label cyc_format_time(const struct cyc_result *result, double cycles)
{
	return result->clock.hz ? cyc_format_seconds(cyc_result_seconds(result, cycles))
				: (struct cyc_label){ "" };
}

struct cyc_label cyc_format_share(double share)
{
	struct cyc_label label = { "<0.01%" };

	if (share <= 0 || share >= 0.00005)
		snprintf(label.text, sizeof(label.text), "%.2f%%", share * 100);
	return label;
}

struct cyc_label cyc_format_date(uint64_t wall_ns)
{
	const time_t seconds = (time_t)(wall_ns / CYC_NS_PER_S);
	struct cyc_label label = { "" };
	struct tm parts;

	if (gmtime_r(&seconds, &parts))
		strftime(label.text, sizeof(label.text), "%Y-%m-%dT%H:%M:%SZ", &parts);
	return label;
}

const char *cyc_path_tail(const char *path)
{
	for (const char *at = path; *at; at++)
		if (*at == '/' || *at == '\\')
			path = at + 1;
	return path;
}

struct cyc_phrase cyc_phrase_cycles(const struct cyc_result *result, uint64_t cycles)
{
	const struct cyc_phrase count = cyc_phrase_count(cycles, "cycle");

	return result->clock.hz
		       ? cyc_phrase("%s (%s)", count.text, cyc_format_time(result, (double)cycles).text)
		       : count;
}
