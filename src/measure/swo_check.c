/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "measure/swo_check.h"

#include "base/clock.h"
#include "trace/timeline.h"

#include <stdlib.h>

#define STAMPS_NS (100 * CYC_NS_PER_MS)
#define EXCEPTIONS_NS (20 * CYC_NS_PER_MS)
#define INDIRECT_DELAY_NS (100 * CYC_NS_PER_MS)
#define FEWEST_READS 10
#define SAMPLE_STEP 1024
#define EASY_LOAD 0.25
#define MOST_LOAD 0.9
#define CONVINCING_PROOFS 4
#define CONVINCING_SKEWS 8
/* Sleep that repeats to the cycle looks like a skew too, but is longer than this. */
#define LONGEST_SKEW 64
#define LIGHT_LOAD 0.1
#define BITS_PER_EXCEPTION_PACKET 55

struct trial {
	struct cyc_timeline timeline;
	struct cyc_itm itm;
	uint64_t exceptions;
	bool counts_exceptions; /* so it takes its full time */
	bool saw_sleep, is_skewed;
};

static void ignore_event(void *context, const struct cyc_trace_event *event)
{
	(void)context;
	(void)event;
}

static void take_packet(void *context, const struct cyc_itm_packet *packet)
{
	struct trial *trial = context;
	const struct cyc_timeline *timeline = &trial->timeline;

	cyc_timeline_take(&trial->timeline, packet);
	trial->exceptions += packet->kind == CYC_ITM_EXCEPTION;
	trial->is_skewed |= timeline->equal_skews >= CONVINCING_SKEWS &&
			    (timeline->skew <= LONGEST_SKEW || !trial->saw_sleep);
}

static int listen(struct cyc_target *target, const struct cyc_swo_port *port, struct trial *trial,
		  uint64_t ns, struct cyc_error *err)
{
	int status = cyc_swo_port_restart(target, port, false, err);
	const uint64_t deadline_ns =
		cyc_clock_now() + ns + (target->link->info.is_indirect ? INDIRECT_DELAY_NS : 0);

	trial->timeline.handler = ignore_event;
	trial->itm = (struct cyc_itm){ .handler = take_packet, .context = trial };
	trial->saw_sleep = target->sleep_bus != CYC_SLEEP_UNKNOWN;
	cyc_timeline_restart(&trial->timeline, CYC_DROP_OVERFLOW, false);
	for (uint32_t reads = 0; !status &&
				 (trial->counts_exceptions ||
				  (!trial->is_skewed && trial->timeline.proofs < CONVINCING_PROOFS)) &&
				 (reads < FEWEST_READS || cyc_clock_now() < deadline_ns);
	     reads++) {
		uint8_t bytes[CYC_LINK_SWO_CHUNK];
		size_t size = 0;
		bool lost = false;

		cyc_clock_sleep_until(cyc_clock_now() + CYC_NS_PER_MS);
		status = cyc_target_poll(target, err);
		trial->saw_sleep |= target->state.asleep;
		if (!status)
			status = cyc_link_swo_read(target->link, bytes, sizeof(bytes), &size, &lost, err);
		if (lost || status)
			cyc_itm_lose(&trial->itm);
		if (!status)
			cyc_itm_feed(&trial->itm, bytes, size);
		if (status == CYC_GARBLED)
			status = 0;
	}
	return status;
}

static int try_stamps(struct cyc_target *target, const struct cyc_swo_port *port, struct trial *trial,
		      struct cyc_error *err)
{
	int status = cyc_swo_port_sample(target, trial->timeline.sample_period, err);

	if (!status)
		status = listen(target, port, trial, STAMPS_NS, err);
	if (!status)
		status = cyc_swo_port_sample(target, port->has_samples ? CYC_SWO_SAMPLE_CYCLES : 0, err);
	if (status || !trial->is_skewed || trial->timeline.proofs >= CONVINCING_PROOFS)
		return status;
	return cyc_fail(err, CYC_UNSUPPORTED,
			"this chip's trace timestamps do not add up to its cycle counter, so they cannot "
			"time anything; leave out --swo");
}

int cyc_swo_check_stamps(struct cyc_target *target, const struct cyc_swo_port *port, uint64_t core_hz,
			 enum cyc_stamps *stamps, struct cyc_error *err)
{
	uint32_t period = SAMPLE_STEP;

	*stamps = CYC_STAMPS_UNPROVEN;
	/* The shorter the period, the likelier it fits between two sleeps. */
	while (period < CYC_SWO_SAMPLE_CYCLES && cyc_swo_port_sample_load(port, core_hz, period) > EASY_LOAD)
		period += SAMPLE_STEP;
	if (target->core.counter != CYC_COUNTER_READY || target->state.halted ||
	    cyc_swo_port_sample_load(port, core_hz, period) > MOST_LOAD)
		return 0;

	struct trial *trial = calloc(1, sizeof(*trial));

	if (!trial)
		return cyc_fail_memory(err);
	trial->timeline.sample_period = period;

	const int status = try_stamps(target, port, trial, err);

	if (trial->timeline.proofs >= CONVINCING_PROOFS)
		*stamps = trial->timeline.stamps_whole ? CYC_STAMPS_WHOLE : CYC_STAMPS_ONE_SHORT;
	free(trial);
	return status;
}

int cyc_swo_check_exceptions(struct cyc_target *target, const struct cyc_swo_port *port, bool *are_light,
			     struct cyc_error *err)
{
	struct trial *trial = calloc(1, sizeof(*trial));

	if (!trial)
		return cyc_fail_memory(err);
	trial->counts_exceptions = true;

	int status = cyc_swo_port_trace_exceptions(target, true, err);
	const uint64_t start_ns = cyc_clock_now();

	if (!status)
		status = listen(target, port, trial, EXCEPTIONS_NS, err);
	*are_light = !trial->timeline.overflows &&
		     (double)trial->exceptions * BITS_PER_EXCEPTION_PACKET <=
			     LIGHT_LOAD * port->baud * cyc_seconds(cyc_clock_now() - start_ns);
	free(trial);
	return status ? status : cyc_swo_port_trace_exceptions(target, false, err);
}
