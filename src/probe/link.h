/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_PROBE_LINK_H
#define CYC_PROBE_LINK_H

#include "base/error.h"
#include "probe/batch.h"
#include "probe/options.h"

#define CYC_LINK_MAX_DEPTH 16

struct cyc_link_info {
	char name[160];    /* "cmsis-dap:SERIAL", or "cmsis-dap@1-4" without one; the same from run to run */
	char product[128]; /* clean text */
	char port[32];     /* the access port in use, "AP 0"; may be empty */
	uint32_t core;
	uint32_t speed_hz;       /* as asked for; 0 if someone else sets it */
	size_t depth;            /* batches that are worth having in flight, 1 to CYC_LINK_MAX_DEPTH */
	size_t reads_per_packet; /* the size of batch that streams best */
	bool waits_on_probe;     /* else each wait costs a round trip */
};

struct cyc_link;

/* What a back end guarantees. After any failure but CYC_NO_PROBE the link can be used again: the back end
 * has cleared the fault. It never replays a write or a read that completed. */
struct cyc_link_ops {
	/* Starts a batch behind those already started; it may block, or run the batch whole. It adds to
	 * batch->pending while the batch is in flight. A failure is kept for collect, and fails every batch
	 * that was in flight with it, since these ran on in an unknown state. */
	void (*submit)(struct cyc_link *link, struct cyc_batch *batch);
	/* Blocks until batch->pending is 0; NULL if submit leaves nothing pending. A back end that sets
	 * batch->failed explains it in link->failure. */
	void (*collect)(struct cyc_link *link, struct cyc_batch *batch);
	/* Attaches to the same core again, after it stopped answering. Nothing is in flight. */
	int (*reconnect)(struct cyc_link *link, struct cyc_error *err);
	void (*close)(struct cyc_link *link);
};

/* A back end's own struct begins with this. One thread owns a link. */
struct cyc_link {
	const struct cyc_link_ops *ops;
	struct cyc_link_info info;
	struct cyc_error failure;
};

/* Finds the probe, and attaches to the core without disturbing it. */
int cyc_link_open(const struct cyc_probe_options *options, struct cyc_link **link, struct cyc_error *err);
void cyc_link_close(struct cyc_link *link);

/* Runs every access of the batch in order, in as few round trips as the probe allows.
 * On failure no read result is valid, and err names the access that failed. */
int cyc_link_run(struct cyc_link *link, struct cyc_batch *batch, struct cyc_error *err);

/* The same in two halves, for several batches in flight. Each submitted batch must be collected. */
void cyc_link_submit(struct cyc_link *link, struct cyc_batch *batch);
int cyc_link_collect(struct cyc_link *link, struct cyc_batch *batch, struct cyc_error *err);

int cyc_link_reconnect(struct cyc_link *link, struct cyc_error *err);

/* Whether trying again, perhaps after cyc_link_reconnect(), can succeed. */
static inline bool cyc_link_may_recover(int status)
{
	return status == CYC_FAULT || status == CYC_BUSY || status == CYC_GARBLED || status == CYC_NO_TARGET;
}

#endif
