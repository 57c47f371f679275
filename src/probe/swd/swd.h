/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_PROBE_SWD_SWD_H
#define CYC_PROBE_SWD_SWD_H

#include "probe/adi/adi.h"

/* SWD for a probe that only shifts bits. The host frames each transfer and sees its ACK only afterwards, so
 * the debug port detects overruns: after one WAIT it refuses the rest, and the next shift resumes there. */

#define CYC_SWD_MAX_BYTES 8191
/* Room for a line reset and the transfers that follow it. */
#define CYC_SWD_MIN_BYTES 64

/* Clocks to shift, lowest bit first. What the target drives arrives one clock early. */
struct cyc_swd_bits {
	uint8_t driven[CYC_SWD_MAX_BYTES]; /* by the host */
	uint8_t out[CYC_SWD_MAX_BYTES];
	uint8_t in[CYC_SWD_MAX_BYTES];
	size_t count;
};

/* swd_frame.c. The caller makes sure of the room. */

/* Appends up to 56 driven clocks. */
void cyc_swd_put(struct cyc_swd_bits *bits, uint64_t levels, size_t count);
void cyc_swd_put_idle(struct cyc_swd_bits *bits, size_t count);
/* Appends one transfer, with its data phase, and returns the clock at which it starts. */
size_t cyc_swd_put_transfer(struct cyc_swd_bits *bits, uint32_t request, uint32_t value);

/* Of the transfer that starts at that clock. */
uint32_t cyc_swd_get_ack(const struct cyc_swd_bits *bits, size_t start);
/* False after a parity error. */
bool cyc_swd_get_data(const struct cyc_swd_bits *bits, size_t start, uint32_t *value);

/* A batch's words, and for each access the SELECT, CSW and TAR writes that lead to it. */
#define CYC_SWD_MAX_TRANSFERS (CYC_BATCH_MAX_VALUES + 6 * CYC_BATCH_MAX_ACCESSES)
#define CYC_SWD_LEARNT_WAITS 4

/* A back end's struct begins with this. It calls cyc_swd_init(), and may lower max_bytes at any time. */
struct cyc_swd {
	struct cyc_adi adi;
	/* Shifts bits->count clocks and fills bits->in. CYC_BUSY means that none was shifted, and that
	 * max_bytes has been lowered. */
	int (*shift)(struct cyc_swd *swd, struct cyc_swd_bits *bits, struct cyc_error *err);
	size_t max_bytes;

	bool detects_overruns; /* ORUNDETECT is known to be set */
	bool overrun;          /* STICKYORUN may be set */
	size_t stride;         /* transfers that are worth sending at once, given how often WAIT comes */
	size_t idle_clocks;    /* after each AP access */
	/* How often the first waits of a batch read their word in the part that leads up to them. */
	size_t polls[CYC_SWD_LEARNT_WAITS];
	size_t waits_met;

	struct cyc_swd_bits bits;
	struct cyc_batch part;
	struct cyc_transfer transfers[CYC_SWD_MAX_TRANSFERS];
	/* As on the wire: with RDBUFF reads, and each `into` moved to the step that brings its data. */
	struct cyc_transfer steps[2 * CYC_SWD_MAX_TRANSFERS];
};

/* swd_transfer.c */

/* Before the first transfer the back end also sets shift, max_bytes and adi.link.info.speed_hz. */
void cyc_swd_init(struct cyc_swd *swd);

/* Runs up to CYC_SWD_MAX_TRANSFERS plain reads and writes, each exactly once. batch is the one that they
 * serve, or NULL; a failure sets its `completed`, and leaves sticky flags set. */
int cyc_swd_transfer(struct cyc_swd *swd, const struct cyc_transfer *transfers, size_t count,
		     struct cyc_batch *batch, struct cyc_error *err);

/* Turns overrun detection off again, for debuggers that do not expect it. */
void cyc_swd_release(struct cyc_swd *swd);

/* swd_batch.c: the link's submit. It runs the batch whole. */
void cyc_swd_submit(struct cyc_link *link, struct cyc_batch *batch);

#endif
