/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The self-test of SWO: whether it arrives, and whether its timestamps add up to the cycle counter. */
#include "target/swo.h"
#include "selftest/check.h"
#include "target/comparators.h"
#include "trace/timeline.h"

#include <stdlib.h>

#define PROOFS 16
#define CONVINCING_SAMPLES 64
#define STACK_WORDS 128
#define CONVINCING_WORDS 4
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
		return cyc_selftest_find(test, CYC_FINDING_FAIL,
					 "they do not add up to the cycle counter, so nothing can be traced");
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

static void count_data_packet(void *context, const struct cyc_itm_packet *packet)
{
	*(uint32_t *)context += packet->kind == CYC_ITM_DATA_PC && !packet->suspect;
}

/* Watches one word for a moment. *used says that the comparator's flag was set. */
static int watch_word(struct cyc_target *target, uint32_t index, uint32_t address, struct cyc_itm *itm,
		      bool *used, struct cyc_error *err)
{
	struct cyc_batch batch = { 0 };
	uint8_t bytes[CYC_LINK_SWO_CHUNK];
	uint32_t function = 0;
	size_t size = 0;
	bool lost;

	cyc_watchpoint_queue(target, &batch, index, CYC_WATCH_TRACE_ACCESS, address);

	int status = cyc_target_run(target, &batch, err);

	cyc_clock_sleep_until(cyc_clock_now() + 2 * READ_PAUSE_NS);
	if (!status)
		status = cyc_target_read(target, DWT_FUNCTION(index), &function, 1, err);
	if (!status)
		status = cyc_link_swo_read(target->link, bytes, sizeof(bytes), &size, &lost, err);
	if (!status)
		cyc_itm_feed(itm, bytes, size);
	*used = function & DWT_FUNCTION_MATCHED;
	return status;
}

/* Goes down the main stack, until the firmware's use of a word has sent a packet. */
int cyc_selftest_data_trace(struct cyc_selftest *test, struct cyc_error *err)
{
	struct cyc_target *target = test->target;
	uint32_t packets = 0, used_words = 0, top = 0, index;
	struct cyc_itm itm = { .handler = count_data_packet, .context = &packets };
	struct cyc_swo_port port = { 0 };

	if (target->core.architecture != CYC_ARMV7M ||
	    !cyc_watchpoint_take(target, CYC_WATCH_TRACE_ACCESS, &index))
		return cyc_selftest_find(test, CYC_FINDING_SKIP, "only ARMv7-M relies on it");

	int status = open_port(test, &port, CYC_FINDING_SKIP, err);

	if (!status)
		status = cyc_target_read_vector(target, CYC_VECTOR_STACK, &top, err);
	for (uint32_t i = 1;
	     !status && port.baud && !packets && i <= STACK_WORDS && cyc_selftest_goes_on(test); i++) {
		bool used;

		status = watch_word(target, index, top - 4 * i, &itm, &used, err);
		used_words += used;
	}
	cyc_link_swo_stop(target->link);
	if (status || !port.baud)
		return status;
	if (packets)
		return cyc_selftest_find(test, CYC_FINDING_OK, "an access to the stack sends its PC");
	if (used_words < CONVINCING_WORDS)
		return cyc_selftest_find(test, CYC_FINDING_SKIP, "the main stack was hardly seen in use");
	return cyc_selftest_find(test, CYC_FINDING_LIMIT,
				 "accesses to the stack send no packet, so only handlers can be traced");
}
