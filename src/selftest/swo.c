/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The self-test of SWO: whether it arrives, and whether its timestamps add up to the cycle counter. */
#include "target/swo.h"
#include "selftest/check.h"
#include "trace/timeline.h"

#include <stdlib.h>

#define PROOFS 16
#define CONVINCING_SAMPLES 64
#define READ_PAUSE_NS CYC_NS_PER_MS

/* Leaves port->baud 0, with the finding made, if SWO cannot be had. */
static int open_port(struct cyc_selftest *test, struct cyc_swo_port *port, enum cyc_finding if_not,
		     struct cyc_error *err)
{
	uint64_t hz = test->request->clock_hz;
	int status = hz ? 0 : cyc_selftest_learn_clock(test, err);

	if (!hz)
		hz = cyc_core_clock_choose(&test->clock).hz;
	if (!status)
		status = cyc_swo_port_open(test->target, hz, port, err);
	if (status != CYC_UNSUPPORTED)
		return status;
	port->baud = 0;
	return cyc_selftest_find(test, if_not, "%s", if_not == CYC_FINDING_SKIP ? "no SWO" : err->message);
}

int cyc_selftest_swo(struct cyc_selftest *test, struct cyc_error *err)
{
	struct cyc_swo_port port = { 0 };
	const int status = open_port(test, &port, CYC_FINDING_LIMIT, err);

	cyc_link_swo_stop(test->target->link);
	if (status || !port.baud)
		return status;
	cyc_selftest_saw_count(test, "baud", port.baud);
	cyc_selftest_saw_count(test, "trace_hz", port.trace_hz);
	return cyc_selftest_find(test, CYC_FINDING_OK, "arrives at %s baud, from a trace clock of %s",
				 cyc_format_count(port.baud).text, cyc_format_frequency(port.trace_hz).text);
}

static void count_sample(void *context, const struct cyc_trace_event *event)
{
	uint32_t *samples = context;

	/* With sleep or a loss in between, nothing need add up. */
	*samples = event->kind == CYC_ITM_PC_SAMPLE && event->is_exact ? *samples + 1 : 0;
}

static int listen(struct cyc_selftest *test, struct cyc_timeline *timeline, const uint32_t *samples,
		  struct cyc_error *err)
{
	struct cyc_itm itm = { .handler = cyc_timeline_take, .context = timeline };

	while (timeline->proofs < PROOFS && *samples < CONVINCING_SAMPLES && cyc_selftest_goes_on(test)) {
		uint8_t bytes[CYC_LINK_SWO_CHUNK];
		size_t size;
		bool lost;
		const int status =
			cyc_link_swo_read(test->target->link, bytes, sizeof(bytes), &size, &lost, err);

		if (status)
			return status;
		if (lost)
			cyc_itm_lose(&itm);
		cyc_itm_feed(&itm, bytes, size);
		cyc_timeline_release(timeline, timeline->dated);
		cyc_clock_sleep_until(cyc_clock_now() + READ_PAUSE_NS);
	}
	return 0;
}

static int judge(struct cyc_selftest *test, const struct cyc_timeline *timeline, uint32_t samples)
{
	if (timeline->proofs >= PROOFS) {
		cyc_selftest_saw_count(test, "short_by", !timeline->stamps_whole);
		return cyc_selftest_find(test, CYC_FINDING_OK, "each is %s",
					 timeline->stamps_whole ? "the cycles that passed"
								: "one cycle short, as on a Cortex-M4");
	}
	if (samples >= CONVINCING_SAMPLES && timeline->proofs <= 1 && !test->profile.sleeps &&
	    !test->clock.saw_counter_jump)
		return cyc_selftest_find(
			test, CYC_FINDING_FAIL,
			"they do not add up to the cycle counter, so trace figures are wrong");
	return cyc_selftest_find(test, CYC_FINDING_SKIP,
				 "too few stretches of %s cycles were free of sleep and loss",
				 cyc_format_count(CYC_SWO_SAMPLE_CYCLES).text);
}

int cyc_selftest_timestamps(struct cyc_selftest *test, struct cyc_error *err)
{
	struct cyc_timeline *timeline = calloc(1, sizeof(*timeline));
	struct cyc_swo_port port = { 0 };
	uint32_t samples = 0;

	if (!timeline)
		return cyc_fail_memory(err);
	timeline->handler = count_sample;
	timeline->context = &samples;
	timeline->sample_period = CYC_SWO_SAMPLE_CYCLES;

	int status = cyc_target_count_sleep(test->target, err);

	if (!status)
		status = open_port(test, &port, CYC_FINDING_SKIP, err);
	if (!status && port.baud && !port.has_samples)
		cyc_selftest_find(test, CYC_FINDING_SKIP, "needs --swo of at least 1/80 of the core clock");
	if (!status && port.baud && port.has_samples) {
		status = cyc_swo_port_restart(test->target, &port, false, err);
		if (!status)
			status = listen(test, timeline, &samples, err);
		judge(test, timeline, samples);
	}
	cyc_link_swo_stop(test->target->link);
	free(timeline);
	return status;
}
