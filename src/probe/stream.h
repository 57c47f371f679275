/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_PROBE_STREAM_H
#define CYC_PROBE_STREAM_H

#include "probe/link.h"

/* Keeps a link busy with batches of reads. At the link's limit they are spaced evenly, and below it each goes
 * at a random moment of its period, so that they cannot lock on to a periodic task. */
struct cyc_stream;

/* A batch that has run, between two times on the host's clock. */
struct cyc_stream_item {
	struct cyc_batch batch;
	uint64_t sent_ns;
	uint64_t done_ns;
};

struct cyc_stream_client {
	/* Adds reads to an empty batch. */
	void (*fill)(void *context, struct cyc_batch *batch);
	/* Takes batches in the order of fill. status is the batch's, explained in err. A non-zero return ends
	 * the step with that status. */
	int (*take)(void *context, const struct cyc_stream_item *item, int status, struct cyc_error *err);
	void *context;
};

/* period_ns is the mean time from one batch to the next, or 0 for the link's limit. */
int cyc_stream_new(struct cyc_link *link, const struct cyc_stream_client *client, uint64_t period_ns,
		   struct cyc_stream **stream, struct cyc_error *err);

/* Streams until the deadline, and leaves batches in flight; other batches may run on the link meanwhile. */
int cyc_stream_step(struct cyc_stream *stream, uint64_t deadline_ns, struct cyc_error *err);

/* Takes what is still in flight. */
int cyc_stream_drain(struct cyc_stream *stream, struct cyc_error *err);

/* Both throw away what is still in flight. */
void cyc_stream_discard(struct cyc_stream *stream);
void cyc_stream_free(struct cyc_stream *stream);

#endif
