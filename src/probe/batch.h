/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_PROBE_BATCH_H
#define CYC_PROBE_BATCH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CYC_BATCH_MAX_ACCESSES 96
#define CYC_BATCH_MAX_VALUES 1600
#define CYC_BATCH_MAX_GROUPS 32

enum cyc_access_kind {
	CYC_ACCESS_READ,  /* one address, count times */
	CYC_ACCESS_BLOCK, /* count words from the address upward */
	CYC_ACCESS_WRITE,
	CYC_ACCESS_WAIT, /* read until (word & mask) == value */
};

struct cyc_access {
	enum cyc_access_kind kind;
	uint32_t address;
	uint32_t value;
	uint32_t mask;
	uint16_t count;
	uint16_t slot; /* of its first result in values */
	uint8_t group;
};

/* 32-bit accesses that run in order. Zero-initialise it.
 *
 * They form groups. A wait that is not met within a few milliseconds ends its own group only: later groups
 * still run, so one that must not run blindly begins with a wait of its own. From its first wait on, a group
 * must fit a 64-byte CMSIS-DAP packet, in which a mask takes no room if the wait before had the same. A probe
 * that cannot wait reads once, and splits the batch there. */
struct cyc_batch {
	struct cyc_access accesses[CYC_BATCH_MAX_ACCESSES];
	size_t access_count;
	size_t value_count;
	uint8_t group;
	bool overflowed; /* the link refuses such a batch */

	/* The outcome. After an unmet wait, the rest of that group's values mean nothing. */
	uint32_t values[CYC_BATCH_MAX_VALUES];
	uint32_t unmet;     /* one bit for each group */
	size_t first_unmet; /* the index of that wait */
	size_t completed; /* accesses that are known to have run or been skipped; later ones may have run too
			   */

	/* The link's own. */
	size_t pending;
	bool failed;
};

/* Empties a batch for reuse. */
void cyc_batch_clear(struct cyc_batch *batch);

/* Begins the next group and returns its number. A new batch is in group 0. */
uint8_t cyc_batch_group(struct cyc_batch *batch);

/* These point at where the results will be. */
const uint32_t *cyc_batch_read(struct cyc_batch *batch, uint32_t address);
const uint32_t *cyc_batch_read_repeated(struct cyc_batch *batch, uint32_t address, size_t count);
const uint32_t *cyc_batch_read_block(struct cyc_batch *batch, uint32_t address, size_t count);

void cyc_batch_write(struct cyc_batch *batch, uint32_t address, uint32_t value);

/* The reads of a wait are lost, and with them any bits that clear on reading. */
void cyc_batch_wait(struct cyc_batch *batch, uint32_t address, uint32_t mask, uint32_t value);

static inline bool cyc_batch_met(const struct cyc_batch *batch, uint8_t group)
{
	return !(batch->unmet >> group & 1);
}

/* Whether no wait among the first count accesses was unmet. */
static inline bool cyc_batch_got_to(const struct cyc_batch *batch, size_t count)
{
	return !batch->unmet || batch->first_unmet >= count;
}

/* For the links, in order of index. */
void cyc_batch_miss(struct cyc_batch *batch, size_t wait);

#endif
