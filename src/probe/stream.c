/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "probe/stream.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/random.h"

#include <stdlib.h>
#include <sys/prctl.h>

/* The quickest round trip among this many batches stands for the link's own, free of the host's delays. */
#define LATENCY_WINDOW 64
/* After a longer stall the missed batches are given up, rather than sent in a bunch. */
#define CATCH_UP_NS (20 * CYC_NS_PER_MS)
/* A sleep shorter than this costs more than the evenness is worth. */
#define SHORTEST_SLEEP_NS (10 * CYC_NS_PER_US)

struct cyc_stream {
	struct cyc_link *link;
	struct cyc_stream_client client;
	struct cyc_stream_item items[CYC_LINK_MAX_DEPTH];
	size_t oldest;
	size_t in_flight;

	uint64_t period_ns;
	uint64_t period_start_ns;
	uint64_t due_ns;
	struct cyc_random random;

	uint64_t latency_ns;
	uint64_t window_latency_ns;
	uint32_t window_count;
};

int cyc_stream_new(struct cyc_link *link, const struct cyc_stream_client *client, uint64_t period_ns,
		   struct cyc_stream **stream, struct cyc_error *err)
{
	struct cyc_stream *created = calloc(1, sizeof(*created));

	if (!created)
		return cyc_fail_memory(err);
	created->link = link;
	created->client = *client;
	created->period_ns = period_ns;
	created->random.state = cyc_clock_now();
	created->period_start_ns = cyc_clock_now();
	created->due_ns = created->period_start_ns + cyc_random_below(&created->random, period_ns);
	/* This thread's sleeps may otherwise end 50 us late, a sixth of the gap between packets. */
	prctl(PR_SET_TIMERSLACK, 1000UL);
	*stream = created;
	return 0;
}

static void note_latency(struct cyc_stream *stream, uint64_t latency_ns)
{
	if (!stream->window_count++ || latency_ns < stream->window_latency_ns)
		stream->window_latency_ns = latency_ns;
	if (stream->window_count == LATENCY_WINDOW || !stream->latency_ns || latency_ns < stream->latency_ns)
		stream->latency_ns = stream->window_latency_ns;
	stream->window_count %= LATENCY_WINDOW;
}

static struct cyc_stream_item *collect_oldest(struct cyc_stream *stream, int *status, struct cyc_error *err)
{
	struct cyc_stream_item *item = &stream->items[stream->oldest];

	stream->oldest = (stream->oldest + 1) % CYC_LINK_MAX_DEPTH;
	stream->in_flight--;
	*status = cyc_link_collect(stream->link, &item->batch, err);
	item->done_ns = cyc_clock_now();
	return item;
}

static int take_oldest(struct cyc_stream *stream, struct cyc_error *err)
{
	int status;
	const struct cyc_stream_item *item = collect_oldest(stream, &status, err);

	if (!status)
		note_latency(stream, item->done_ns - item->sent_ns);
	return stream->client.take(stream->client.context, item, status, err);
}

static void plan_next(struct cyc_stream *stream, uint64_t now)
{
	const size_t depth = stream->link->info.depth;
	/* A little under the even share of a round trip, so that the spacing never limits the rate. */
	const uint64_t gap = depth > 1 ? stream->latency_ns * 15 / 16 / depth : 0;

	if (stream->period_ns > gap) {
		stream->period_start_ns =
			CYC_MAX(stream->period_start_ns + stream->period_ns, now - CATCH_UP_NS);
		stream->due_ns =
			stream->period_start_ns + cyc_random_below(&stream->random, stream->period_ns);
	} else {
		stream->due_ns = CYC_MAX(stream->due_ns + gap, now + gap * 3 / 4);
	}
}

static void send_next(struct cyc_stream *stream)
{
	struct cyc_stream_item *item =
		&stream->items[(stream->oldest + stream->in_flight++) % CYC_LINK_MAX_DEPTH];

	cyc_batch_clear(&item->batch);
	stream->client.fill(stream->client.context, &item->batch);
	item->sent_ns = cyc_clock_now();
	plan_next(stream, item->sent_ns);
	cyc_link_submit(stream->link, &item->batch);
}

int cyc_stream_step(struct cyc_stream *stream, uint64_t deadline_ns, struct cyc_error *err)
{
	for (uint64_t now = cyc_clock_now(); now < deadline_ns; now = cyc_clock_now()) {
		const uint64_t answer_ns = stream->items[stream->oldest].sent_ns + stream->latency_ns;

		if (stream->in_flight == stream->link->info.depth ||
		    (stream->in_flight && answer_ns <= stream->due_ns)) {
			const int status = take_oldest(stream, err);

			if (status)
				return status;
		} else if (stream->due_ns > now + SHORTEST_SLEEP_NS) {
			cyc_clock_sleep_until(CYC_MIN(stream->due_ns, deadline_ns));
		} else {
			send_next(stream);
		}
	}
	return 0;
}

int cyc_stream_drain(struct cyc_stream *stream, struct cyc_error *err)
{
	int status = 0;

	while (stream->in_flight && !status)
		status = take_oldest(stream, err);
	return status;
}

void cyc_stream_discard(struct cyc_stream *stream)
{
	struct cyc_error ignored;
	int status;

	while (stream->in_flight)
		collect_oldest(stream, &status, &ignored);
}

void cyc_stream_free(struct cyc_stream *stream)
{
	if (stream)
		cyc_stream_discard(stream);
	free(stream);
}
