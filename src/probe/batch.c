/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "probe/batch.h"

void cyc_batch_clear(struct cyc_batch *batch)
{
	batch->access_count = 0;
	batch->value_count = 0;
	batch->group = 0;
	batch->overflowed = false;
}

uint8_t cyc_batch_group(struct cyc_batch *batch)
{
	if (batch->group + 1 == CYC_BATCH_MAX_GROUPS)
		batch->overflowed = true;
	else
		batch->group++;
	return batch->group;
}

static const uint32_t *add(struct cyc_batch *batch, struct cyc_access access, size_t reads)
{
	if (batch->access_count == CYC_BATCH_MAX_ACCESSES ||
	    reads > CYC_BATCH_MAX_VALUES - batch->value_count) {
		batch->overflowed = true;
		return batch->values;
	}
	access.group = batch->group;
	access.slot = (uint16_t)batch->value_count;
	access.count = (uint16_t)reads;
	batch->accesses[batch->access_count++] = access;
	batch->value_count += reads;
	return batch->values + access.slot;
}

const uint32_t *cyc_batch_read(struct cyc_batch *batch, uint32_t address)
{
	return cyc_batch_read_repeated(batch, address, 1);
}

const uint32_t *cyc_batch_read_repeated(struct cyc_batch *batch, uint32_t address, size_t count)
{
	if (!count)
		return batch->values;
	return add(batch, (struct cyc_access){ .kind = CYC_ACCESS_READ, .address = address }, count);
}

const uint32_t *cyc_batch_read_block(struct cyc_batch *batch, uint32_t address, size_t count)
{
	if (count < 2)
		return cyc_batch_read_repeated(batch, address, count);
	return add(batch, (struct cyc_access){ .kind = CYC_ACCESS_BLOCK, .address = address }, count);
}

void cyc_batch_write(struct cyc_batch *batch, uint32_t address, uint32_t value)
{
	add(batch, (struct cyc_access){ .kind = CYC_ACCESS_WRITE, .address = address, .value = value }, 0);
}

void cyc_batch_wait(struct cyc_batch *batch, uint32_t address, uint32_t mask, uint32_t value)
{
	add(batch,
	    (struct cyc_access){ .kind = CYC_ACCESS_WAIT, .address = address, .mask = mask, .value = value },
	    0);
}

void cyc_batch_miss(struct cyc_batch *batch, size_t wait)
{
	if (!batch->unmet)
		batch->first_unmet = wait;
	batch->unmet |= 1U << batch->accesses[wait].group;
}
