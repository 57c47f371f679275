/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_PROBE_LINK_H
#define CYC_PROBE_LINK_H

#include "base/error.h"
#include "base/map.h"
#include "probe/batch.h"
#include "probe/options.h"

#define CYC_LINK_MAX_DEPTH 16
#define CYC_LINK_SWO_CHUNK 4096

struct cyc_link_info {
	char name[160];    /* "cmsis-dap:SERIAL", or "cmsis-dap@1-4" without one; the same from run to run */
	char product[128]; /* clean text */
	char port[32];     /* the access port in use, "AP 0"; may be empty */
	char advice[256];  /* what the user should know about this probe; may be empty */
	uint32_t core;
	uint32_t speed_hz;       /* at most as asked for; 0 if someone else sets it */
	size_t depth;            /* batches that are worth having in flight, 1 to CYC_LINK_MAX_DEPTH */
	size_t reads_per_packet; /* the size of batch that streams best */
	bool speed_is_auto;      /* cyccnt chose speed_hz, and may lower it */
	bool speed_is_highest;   /* the probe is known to have no higher clock */
	bool waits_on_probe;     /* else each wait costs a round trip */
	bool counts_waits;       /* else the probe repeats a request that got WAIT, and does not tell */
	bool is_indirect;        /* through another debugger, which makes each access alone */
	bool has_lists;          /* an ST-Link runs several accesses as one command */
	bool distrusts_lists;    /* it could, but they change the kind of access */
	bool wiped_comparators;  /* attaching has cleared them and DEMCR, as OpenOCD does when it starts */
	uint32_t swo_baud;       /* as asked for; 0 if SWO is not to be used. cyc_link_open() sets it */
};

struct cyc_pc_samples {
	struct cyc_map pcs; /* how often DWT_PCSR held each value */
	bool halted_core;   /* against our will, for a moment */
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
	/* Asks what software the probe runs. The text is not clean, and is left as it is if there is no
	 * answer. */
	void (*get_version)(struct cyc_link *link, char *text, size_t size);
	/* Sets the highest SWD clock up to hz that the probe has, and what in info follows from it. NULL if
	 * someone else sets the clock. */
	int (*set_speed)(struct cyc_link *link, uint32_t hz, struct cyc_error *err);

	/* SWO as a UART: all three or none. See the wrappers below. */
	int (*swo_start)(struct cyc_link *link, uint32_t baud, uint32_t trace_hz, uint32_t *actual_baud,
			 struct cyc_error *err);
	int (*swo_read)(struct cyc_link *link, uint8_t *bytes, size_t capacity, size_t *size, bool *lost,
			struct cyc_error *err);
	void (*swo_stop)(struct cyc_link *link);

	/* Optional: samples DWT_PCSR for some 20 ms, far faster than a batch could, and adds to samples. It
	 * may hold some back until a later call; with last, it only hands those over. PCSR must not read as 0
	 * in sleep. CYC_UNSUPPORTED if it cannot be done now. */
	int (*sample)(struct cyc_link *link, bool last, struct cyc_pc_samples *samples,
		      struct cyc_error *err);

	/* Both or neither, for a back end that shares the core with another debugger. They come before a job
	 * first moves the core, and once it is running or halted as it was found. *halted_again says that the
	 * other debugger had to run and halt it once more, to learn where it is. */
	int (*borrow_core)(struct cyc_link *link, struct cyc_error *err);
	int (*return_core)(struct cyc_link *link, bool halted, bool *halted_again, struct cyc_error *err);
	/* Optional. The core has halted on a semihosting call. *served says that the other debugger has
	 * answered it, and has resumed the core. */
	int (*serve_semihosting)(struct cyc_link *link, bool *served, struct cyc_error *err);
};

/* A back end's own struct begins with this. One thread owns a link. */
struct cyc_link {
	const struct cyc_link_ops *ops;
	struct cyc_link_info info;
	struct cyc_error failure;
	uint64_t waits; /* WAIT answers so far, if info.counts_waits */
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

/* Starts to capture SWO, and discards what was captured before; it may be called again without a stop. baud
 * is trace_hz divided by a whole number. *actual_baud is the nearest rate that the probe can do, however far
 * off; the caller judges it, and sets up the TPIU and ITM afterwards. CYC_UNSUPPORTED without SWO. */
int cyc_link_swo_start(struct cyc_link *link, uint32_t baud, uint32_t trace_hz, uint32_t *actual_baud,
		       struct cyc_error *err);

/* Takes bytes that have been captured, and does not wait for more; capacity is at least CYC_LINK_SWO_CHUNK.
 * *lost says that bytes went missing since the last read: before, among or just after these. Batches may be
 * in flight. */
int cyc_link_swo_read(struct cyc_link *link, uint8_t *bytes, size_t capacity, size_t *size, bool *lost,
		      struct cyc_error *err);

/* Harmless if nothing was started. */
void cyc_link_swo_stop(struct cyc_link *link);

/* Whether it is of any use to advise a higher --speed. */
static inline bool cyc_link_may_go_faster(const struct cyc_link *link)
{
	return link->info.speed_hz && !link->info.speed_is_auto && !link->info.speed_is_highest;
}

/* Whether trying again, perhaps after cyc_link_reconnect(), can succeed. */
static inline bool cyc_link_may_recover(int status)
{
	return status == CYC_FAULT || status == CYC_BUSY || status == CYC_GARBLED || status == CYC_NO_TARGET;
}

#endif
