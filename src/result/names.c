/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "result/names.h"

#define NAME_IN(names, value) ((size_t)(value) < CYC_COUNT(names) ? (names)[value] : "unknown")

static const struct {
	const char *name;
	const char *text;
} causes[] = {
	[CYC_DROP_RESET] = { "reset", "the target reset, or lost its debug set-up" },
	[CYC_DROP_COUNTER_CHANGED] = { "counter_changed", "the firmware wrote or stopped the cycle counter" },
	[CYC_DROP_LINK] = { "link", "an access through the probe failed" },
	[CYC_DROP_FOREIGN_STOP] = { "foreign_stop", "something else halted the core" },
	[CYC_DROP_NOT_RETURNED] = { "not_returned", "entered, not returned" },
	[CYC_DROP_UNPAIRED] = { "unpaired", "the entry and exit could not be paired" },
	[CYC_DROP_TOO_SHORT] = { "too_short", "shorter than the method can see" },
	[CYC_DROP_OVERFLOW] = { "overflow", "trace data was lost" },
	[CYC_DROP_HOST_STALLED] = { "host_stalled", "the host or the probe paused at the wrong moment" },
	[CYC_DROP_BAD_READING] = { "bad_reading", "the readings do not fit together" },
	[CYC_DROP_PENDING] = { "already_pending",
			       "the interrupt was already pending or active, so its latency is unknown" },
	[CYC_DROP_INTERRUPTED] = { "interrupted", "an interrupt had to run inside the call" },
	[CYC_DROP_UNWATCHED] = { "unwatched", "it could not be watched" },
};

_Static_assert(CYC_COUNT(causes) == CYC_DROP_CAUSE_COUNT, "every cause needs a name");

const char *cyc_method_name(enum cyc_method method)
{
	static const char *const names[] = { "auto", "halt", "poll", "trace", "readings", "trace", "sample" };

	return NAME_IN(names, method);
}

const char *cyc_clock_source_name(enum cyc_clock_source source)
{
	static const char *const names[] = { "unknown", "given", "measured", "firmware", "soc" };

	return NAME_IN(names, source);
}

const char *cyc_irq_series_name(enum cyc_irq_series series)
{
	static const char *const names[] = { "duration", "own", "period", "latency" };

	return NAME_IN(names, series);
}

const char *cyc_sample_state_name(enum cyc_sample_state state)
{
	static const char *const names[] = { "asleep", "halted", "unreadable" };

	return NAME_IN(names, state);
}

const char *cyc_drop_cause_name(enum cyc_drop_cause cause)
{
	return causes[cause].name;
}

const char *cyc_drop_cause_text(enum cyc_drop_cause cause)
{
	return causes[cause].text;
}
