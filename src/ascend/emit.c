/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Readings into events. */
#include "ascend/readings.h"

#include "base/clock.h"

#include <stdio.h>

/* Host time from 2020 to 2039. A counter at 1 GHz would need 50 years to get there. */
#define HOST_NS_MIN UINT64_C(1577836800000000000)
#define HOST_NS_MAX UINT64_C(2200000000000000000)

static int tell(const struct cyc_sink *sink, enum cyc_notice_level level, const char *text,
		struct cyc_error *err)
{
	return cyc_sink_emit(sink, &(struct cyc_event){ .kind = CYC_EVENT_NOTICE, .notice = { level, text } },
			     err);
}

static bool is_good(const struct cyc_pair *pair)
{
	return pair->before <= pair->after && pair->after != CYC_NOT_WRITTEN && !pair->contradicted;
}

static int emit_drop(const struct cyc_readings *readings, const struct cyc_pair *pair,
		     const struct cyc_sink *sink, struct cyc_error *err)
{
	const bool unfinished = pair->after == CYC_NOT_WRITTEN;
	const struct cyc_event event = {
		.kind = CYC_EVENT_DROP,
		.drop = { pair->label, unfinished ? CYC_DROP_NOT_RETURNED : CYC_DROP_BAD_READING, 1 },
	};
	const char *why = unfinished                        ? "the second reading was never written"
			  : pair->before == CYC_NOT_WRITTEN ? "the first reading was never written"
			  : pair->after < pair->before      ? "the second reading is below the first"
							    : "the third value is not their difference";
	char text[256];
	const int status = cyc_sink_emit(sink, &event, err);

	snprintf(text, sizeof(text), "%.80s, core %.40s: %s", readings->labels.items[pair->label], pair->core,
		 why);
	return status ? status : tell(sink, CYC_NOTICE_NOTE, text, err);
}

static int emit_clock(size_t good, size_t from_host, const struct cyc_soc *soc, uint64_t given_hz,
		      const struct cyc_sink *sink, struct cyc_error *err)
{
	struct cyc_event event = { .kind = CYC_EVENT_CLOCK };
	const char *note = NULL;

	if (from_host && from_host < good)
		return cyc_fail(err, CYC_INVALID,
				"some readings are host nanoseconds from CPU mode and some are cycles; give "
				"them apart");
	if (from_host) {
		event.clock = (struct cyc_clock_event){ .hz = CYC_NS_PER_S, .source = CYC_CLOCK_SOC };
		note = "these are host nanoseconds, as CPU mode returns them; they say nothing of the "
		       "device's speed";
	} else if (given_hz) {
		event.clock = (struct cyc_clock_event){ .hz = given_hz, .source = CYC_CLOCK_GIVEN };
	} else if (soc) {
		event.clock = (struct cyc_clock_event){ .hz = soc->hz, .source = CYC_CLOCK_SOC };
	} else {
		note = "give --soc, such as A2 or 950PR, to see times beside the cycles";
	}

	const struct cyc_event source = {
		.kind = CYC_EVENT_SOURCE,
		.source.chip = from_host ? "CPU mode"
			       : soc     ? soc->product
					 : NULL,
	};
	int status = cyc_sink_emit(sink, &source, err);

	if (!status)
		status = cyc_sink_emit(sink, &event, err);
	return status || !note ? status : tell(sink, CYC_NOTICE_NOTE, note, err);
}

static int emit_remarks(const struct cyc_readings *readings, size_t good, const struct cyc_sink *sink,
			struct cyc_error *err)
{
	int status = 0;

	if (readings->sources > 1)
		status = tell(
			sink, CYC_NOTICE_NOTE,
			"cores are numbered in the order of their readings; the start skew holds only if "
			"all come from one launch",
			err);
	if (!status && readings->maybe_rounded)
		status = tell(
			sink, CYC_NOTICE_NOTE,
			"every long number ends in zeros after its 15th digit, so a spreadsheet may have "
			"rounded them",
			err);
	if (!status && !good)
		status = tell(sink, CYC_NOTICE_INCOMPLETE, "no pair of readings was usable", err);
	return status;
}

int cyc_readings_emit(const struct cyc_readings *readings, const struct cyc_soc *soc, uint64_t given_hz,
		      const struct cyc_sink *sink, struct cyc_error *err)
{
	size_t good = 0;
	size_t from_host = 0;

	for (size_t i = 0; i < readings->pairs.count; i++) {
		const struct cyc_pair *pair = &readings->pairs.items[i];

		good += is_good(pair);
		from_host += is_good(pair) && pair->before >= HOST_NS_MIN && pair->before < HOST_NS_MAX;
	}

	int status = emit_clock(good, from_host, soc, given_hz, sink, err);

	for (uint32_t i = 0; !status && i < readings->labels.count; i++) {
		const struct cyc_event event = {
			.kind = CYC_EVENT_TIMING,
			.timing = { .id = i,
				    .name = readings->labels.items[i],
				    .method = CYC_METHOD_READINGS },
		};

		status = cyc_sink_emit(sink, &event, err);
	}
	for (size_t i = 0; !status && i < readings->pairs.count; i++) {
		const struct cyc_pair *pair = &readings->pairs.items[i];
		const struct cyc_event event = {
			.kind = CYC_EVENT_READING,
			.reading = { pair->label, pair->core, pair->before, pair->after },
		};

		status = is_good(pair) ? cyc_sink_emit(sink, &event, err)
				       : emit_drop(readings, pair, sink, err);
	}
	return status ? status : emit_remarks(readings, good, sink, err);
}
