/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Batches for a CMSIS-DAP probe whose value match cannot be used: each wait is a read that the host judges.
 */
#include "probe/dap/link.h"

#include "base/clock.h"

#include <string.h>

#define WAIT_NS (2 * CYC_NS_PER_MS)

/* Runs the accesses from first to before end, of which only the last may be a wait. *word is its last read.
 */
static void run_part(struct cyc_link *link, struct cyc_batch *batch, size_t first, size_t end, uint32_t *word)
{
	struct cyc_batch part = { 0 };

	for (size_t i = first; i < end; i++) {
		const struct cyc_access *access = &batch->accesses[i];

		if (access->kind == CYC_ACCESS_WRITE)
			cyc_batch_write(&part, access->address, access->value);
		else if (access->kind == CYC_ACCESS_BLOCK)
			cyc_batch_read_block(&part, access->address, access->count);
		else
			cyc_batch_read_repeated(&part, access->address, CYC_MAX(access->count, 1));
	}
	cyc_dap_submit(link, &part);
	cyc_dap_collect(link, &part);
	batch->failed = part.failed;
	batch->completed = first + part.completed;
	for (size_t i = 0; i < part.access_count && !part.failed; i++) {
		const struct cyc_access *access = &batch->accesses[first + i];
		const uint32_t *values = part.values + part.accesses[i].slot;

		if (access->kind == CYC_ACCESS_WAIT)
			*word = *values;
		else
			memcpy(batch->values + access->slot, values, access->count * sizeof(*values));
	}
}

static size_t find_wait(const struct cyc_batch *batch, size_t from)
{
	while (from < batch->access_count && batch->accesses[from].kind != CYC_ACCESS_WAIT)
		from++;
	return from;
}

/* Returns the index of the next access to run. */
static size_t run_to_wait(struct cyc_link *link, struct cyc_batch *batch, size_t first, size_t index)
{
	const struct cyc_access *wait = &batch->accesses[index];
	uint32_t word = 0;

	run_part(link, batch, first, index + 1, &word);
	for (const uint64_t deadline_ns = cyc_clock_now() + WAIT_NS;
	     !batch->failed && (word & wait->mask) != wait->value && cyc_clock_now() < deadline_ns;)
		run_part(link, batch, index, index + 1, &word);
	if (batch->failed || (word & wait->mask) == wait->value)
		return index + 1;
	cyc_batch_miss(batch, index);
	while (index < batch->access_count && batch->accesses[index].group == wait->group)
		index++;
	return index;
}

void cyc_dap_submit_waiting_on_host(struct cyc_link *link, struct cyc_batch *batch)
{
	size_t next = 0;
	uint32_t unused;

	if (find_wait(batch, 0) == batch->access_count) {
		cyc_dap_submit(link, batch);
		return;
	}
	while (!batch->failed && find_wait(batch, next) < batch->access_count)
		next = run_to_wait(link, batch, next, find_wait(batch, next));
	if (!batch->failed && next < batch->access_count)
		run_part(link, batch, next, batch->access_count, &unused);
}
