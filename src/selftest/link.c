/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The self-test of the link. It reads DEMCR, which has no effect and answers while the core sleeps. */
#include "probe/stream.h"
#include "selftest/check.h"

#include <stdio.h>
#include <stdlib.h>

#define TRIPS 101
#define STREAM_STEP_NS (40 * CYC_NS_PER_MS)
#define STREAM_STEPS 6
#define CLOCKS_PER_READ 46

static int by_value(const void *a, const void *b)
{
	return CYC_COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

int cyc_selftest_round_trip(struct cyc_selftest *test, struct cyc_error *err)
{
	uint64_t ns[TRIPS];
	size_t count = 0;

	do {
		const uint64_t sent_ns = cyc_clock_now();
		uint32_t demcr;
		const int status = cyc_target_read(test->target, DEMCR, &demcr, 1, err);

		if (status)
			return status;
		ns[count++] = cyc_clock_now() - sent_ns;
	} while (count < TRIPS && cyc_selftest_goes_on(test));
	qsort(ns, count, sizeof(*ns), by_value);

	const double least = cyc_seconds(ns[0]);
	const double median = cyc_seconds(ns[count / 2]);
	const double most = cyc_seconds(ns[count - 1]);

	cyc_selftest_saw(test, "seconds",
			 json_pack("{sf sf sf}", "min", least, "median", median, "max", most));
	return cyc_selftest_find(test, CYC_FINDING_OK, "%s as a rule, from %s to %s",
				 cyc_format_seconds(median).text, cyc_format_seconds(least).text,
				 cyc_format_seconds(most).text);
}

struct tally {
	size_t reads_per_batch;
	uint64_t reads, failures;
};

static void fill(void *context, struct cyc_batch *batch)
{
	cyc_batch_read_repeated(batch, DEMCR, ((const struct tally *)context)->reads_per_batch);
}

static int take(void *context, const struct cyc_stream_item *item, int status, struct cyc_error *err)
{
	struct tally *tally = context;

	(void)err;
	tally->reads += status ? 0 : item->batch.value_count;
	tally->failures += status != 0;
	return cyc_link_may_recover(status) ? 0 : status;
}

static int stream(struct cyc_selftest *test, struct tally *tally, struct cyc_error *err)
{
	const struct cyc_stream_client client = { .fill = fill, .take = take, .context = tally };
	struct cyc_stream *stream = NULL;
	int status = cyc_stream_new(test->target->link, &client, 0, &stream, err);

	for (uint32_t i = 0; i < STREAM_STEPS && !status; i++)
		status = cyc_stream_step(stream, cyc_clock_now() + STREAM_STEP_NS, err);
	if (!status)
		status = cyc_stream_drain(stream, err);
	cyc_stream_free(stream);
	return status;
}

int cyc_selftest_link_speed(struct cyc_selftest *test, struct cyc_error *err)
{
	const struct cyc_link *link = test->target->link;
	const uint64_t waits = link->waits;
	const uint64_t start_ns = cyc_clock_now();
	struct tally tally = { .reads_per_batch = link->info.reads_per_packet };
	const int status = stream(test, &tally, err);
	const double rate = (double)tally.reads / cyc_seconds(cyc_clock_now() - start_ns);
	char wire[40] = "";

	if (status)
		return status;
	cyc_selftest_saw_count(test, "reads", tally.reads);
	cyc_selftest_saw_count(test, "reads_per_second", (uint64_t)rate);
	cyc_selftest_saw_count(test, "reads_per_packet", tally.reads_per_batch);
	cyc_selftest_saw_count(test, "packets_in_flight", link->info.depth);
	cyc_selftest_saw_count(test, "failed_packets", tally.failures);
	if (link->info.counts_waits)
		cyc_selftest_saw_count(test, "waits", link->waits - waits);
	if (link->info.speed_hz) {
		const double share = rate * CLOCKS_PER_READ / link->info.speed_hz;

		cyc_selftest_saw(test, "wire_share", json_real(share));
		snprintf(wire, sizeof(wire), " (%.0f%% of the wire)", 100 * share);
	}
	return cyc_selftest_find(
		test, tally.failures ? CYC_FINDING_LIMIT : CYC_FINDING_OK,
		"%s reads a second%s, in %zu x %zu; WAITs: %s; failed packets: %s%s",
		cyc_format_count((uint64_t)rate).text, wire, link->info.depth, tally.reads_per_batch,
		link->info.counts_waits ? cyc_format_count(link->waits - waits).text : "the probe hides them",
		cyc_format_count(tally.failures).text,
		tally.failures ? ", so lower --speed or shorten the wires" : "");
}

/* The back end has tried it on attaching. */
int cyc_selftest_probe_lists(struct cyc_selftest *test, struct cyc_error *err)
{
	const struct cyc_link_info *info = &test->target->link->info;

	(void)err;
	if (info->distrusts_lists)
		return cyc_selftest_find(test, CYC_FINDING_LIMIT,
					 "they change the access port's CSW, so they are not used");
	if (info->has_lists)
		return cyc_selftest_find(test, CYC_FINDING_OK, "they keep the access port's CSW");
	return cyc_selftest_find(test, CYC_FINDING_SKIP, "only an ST-Link with recent firmware has them");
}
