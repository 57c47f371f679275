/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "probe/speed.h"

#include "base/array.h"
#include "base/clock.h"

#include <stdlib.h>

#define CPUID 0xe000ed00U
#define TEST_READS 2048
#define MIN_ROUNDS 2
#define MAX_ROUNDS 8

/* A probe that lacks one of these takes its next lower clock. */
static const uint32_t steps_hz[] = { 200000,   500000,   1000000,  2000000,  4000000, 8000000,
				     12000000, 16000000, 24000000, 33000000, 50000000 };

struct test {
	struct cyc_link *link;
	uint32_t cpuid; /* as first read */
	double rate;    /* of reads in the quickest round of the latest test */
	struct cyc_batch batches[CYC_LINK_MAX_DEPTH];
};

static int check_values(struct test *test, const struct cyc_batch *batch, struct cyc_error *err)
{
	for (size_t i = 0; i < batch->value_count; i++) {
		if (!test->cpuid)
			test->cpuid = batch->values[i];
		/* Some chips read as 0 while they sleep. */
		if (batch->values[i] && batch->values[i] != test->cpuid)
			return cyc_fail(err, CYC_GARBLED,
					"the target's answers differ from one read to the next");
	}
	return 0;
}

static int run_round(struct test *test, struct cyc_error *err)
{
	const struct cyc_link_info *info = &test->link->info;
	const uint64_t start_ns = cyc_clock_now();
	int status = 0;

	for (size_t i = 0; i < info->depth; i++) {
		cyc_batch_clear(&test->batches[i]);
		cyc_batch_read_repeated(&test->batches[i], CPUID, info->reads_per_packet);
		cyc_link_submit(test->link, &test->batches[i]);
	}
	for (size_t i = 0; i < info->depth; i++) {
		if (cyc_link_collect(test->link, &test->batches[i], err) ||
		    check_values(test, &test->batches[i], err))
			status = err->status;
	}
	test->rate = CYC_MAX(test->rate, (double)(info->depth * info->reads_per_packet) /
						 cyc_seconds(cyc_clock_now() - start_ns));
	return status;
}

static int run_test(struct test *test, struct cyc_error *err)
{
	const size_t reads = test->link->info.depth * test->link->info.reads_per_packet;
	int status = 0;

	test->rate = 0;
	for (size_t round = 0;
	     !status && round < MAX_ROUNDS && (round < MIN_ROUNDS || round * reads < TEST_READS); round++)
		status = run_round(test, err);
	return status;
}

/* A clock that was too high may have left the debug port waiting for a line reset. */
static int settle_at(struct cyc_link *link, uint32_t hz, bool reconnect, struct cyc_error *err)
{
	const int status = link->ops->set_speed(link, hz, err);

	return status || !reconnect ? status : cyc_link_reconnect(link, err);
}

/* Upward, so that the wires see no clock far above their limit. It ends at the clock that it tried last. */
static int climb(struct test *test, struct cyc_speed_limit *limit, struct cyc_error *err)
{
	struct cyc_link *link = test->link;
	int status = run_test(test, err);
	const double first_rate = test->rate;

	*limit = (struct cyc_speed_limit){ .hz = status ? 0 : link->info.speed_hz, .gain = 1 };
	for (size_t i = 0; !status && i < CYC_COUNT(steps_hz); i++) {
		if (steps_hz[i] <= limit->hz)
			continue;
		status = link->ops->set_speed(link, steps_hz[i], err);
		if (status || link->info.speed_hz <= limit->hz)
			continue;
		status = run_test(test, err);
		if (!status)
			*limit = (struct cyc_speed_limit){ .hz = link->info.speed_hz,
							   .gain = test->rate / first_rate };
	}
	return status;
}

static int find_limit(struct cyc_link *link, bool keep, struct cyc_speed_limit *limit, struct cyc_error *err)
{
	const uint32_t first_hz = link->info.speed_hz;
	struct test *test = calloc(1, sizeof(*test));

	if (!test)
		return cyc_fail_memory(err);
	test->link = link;

	const int status = climb(test, limit, err);

	free(test);
	if (status == CYC_NO_PROBE)
		return status;
	return limit->hz ? settle_at(link, keep ? limit->hz : first_hz, cyc_link_may_recover(status), err)
			 : 0;
}

int cyc_speed_find_limit(struct cyc_link *link, struct cyc_speed_limit *limit, struct cyc_error *err)
{
	return find_limit(link, false, limit, err);
}

int cyc_speed_choose(struct cyc_link *link, struct cyc_error *err)
{
	struct cyc_speed_limit limit;
	const int status = find_limit(link, true, &limit, err);

	link->info.speed_is_auto = true;
	if (!status && !limit.hz)
		cyc_speed_step_down(link, CYC_GARBLED);
	return status;
}

/* WAIT and FAULT are well-formed answers, so the wires carry them. */
static bool blames_wires(int status)
{
	return status == CYC_GARBLED || status == CYC_NO_TARGET;
}

static bool passes_at(struct test *test, uint32_t hz)
{
	struct cyc_error err;
	int status = settle_at(test->link, hz, true, &err);

	if (!status)
		status = run_test(test, &err);
	return !status || status == CYC_BUSY || status == CYC_FAULT;
}

bool cyc_speed_step_down(struct cyc_link *link, int status)
{
	const uint32_t first_hz = link->info.speed_hz;
	/* A probe that gives up after a few WAITs gives the bus more time at a lower clock. */
	const bool may_help = blames_wires(status) || (status == CYC_BUSY && first_hz > CYC_DEFAULT_SPEED_HZ);
	struct test *test = link->info.speed_is_auto && may_help ? calloc(1, sizeof(*test)) : NULL;

	if (!test)
		return false;
	test->link = link;

	/* An error can have other causes, so the clock falls below the default only if it fails the test. */
	bool passes = first_hz <= CYC_DEFAULT_SPEED_HZ && passes_at(test, first_hz);

	for (size_t i = CYC_COUNT(steps_hz); !passes && i--;) {
		if (steps_hz[i] < link->info.speed_hz)
			passes = passes_at(test, steps_hz[i]);
	}
	free(test);
	/* No clock helps a target that is off or in standby. */
	if (!passes)
		link->ops->set_speed(link, first_hz, &(struct cyc_error){ 0 });
	return passes && link->info.speed_hz < first_hz;
}
