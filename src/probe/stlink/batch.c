/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Batches as an ST-Link's lists.
 *
 * A list cannot wait. So a wait becomes a few reads, and what follows it goes into the same list as far as it
 * is harmless to do in vain. Those results count only if one of the wait's reads was met. Anything else, such
 * as a write that needs a halted core, waits for the next list. */
#include "probe/stlink/link.h"

#include "base/clock.h"

#include <string.h>

#define WAIT_NS (2 * CYC_NS_PER_MS)
/* A longer read is quicker as a transfer of its own, which takes a third of the wire's time for each word. */
#define MAX_LISTED_WORDS 32
#define TRANSFERS_PER_ITEM 3
#define MAX_WAIT_READS 256

#define MEMORY_END 0x40000000U
#define PPB 0xe0000000U
#define PPB_END 0xe0100000U
#define SYST_CSR 0xe000e010U
#define DHCSR 0xe000edf0U
#define DHCSR_S_REGRDY 0x00010000U
#define DHCSR_STICKY 0x07000000U
#define DCRSR 0xe000edf4U
#define DCRSR_WRITE 0x00010000U
#define DCRDR 0xe000edf8U
#define DWT_FUNCTION0 0xe0001028U
#define DWT_FUNCTION_STRIDE 16U
#define DWT_FUNCTIONS 16U
#define DWT_FUNCTION_MATCHED 0x01000000U

/* The accesses of a batch that make one list. */
struct plan {
	size_t first, end;
	size_t items[CYC_BATCH_MAX_ACCESSES + 1]; /* where each begins in the list */
	struct cyc_stlink_delay *delay;           /* of its first wait, if that follows writes */
	struct cyc_stlink_list list;
};

struct progress {
	size_t next;
	size_t waited_for; /* the wait that has been tried in vain, if there is a deadline */
	uint64_t deadline_ns;
};

static uint32_t cleared_by_reading(uint32_t address)
{
	const uint32_t offset = address - DWT_FUNCTION0;

	if (offset < DWT_FUNCTIONS * DWT_FUNCTION_STRIDE && offset % DWT_FUNCTION_STRIDE == 0)
		return DWT_FUNCTION_MATCHED;
	return address == DHCSR ? DHCSR_STICKY : 0;
}

static uint32_t *unreported_bits(struct cyc_stlink *stlink, uint32_t address)
{
	return &stlink->unreported[address == DHCSR ? DWT_FUNCTIONS
						    : (address - DWT_FUNCTION0) / DWT_FUNCTION_STRIDE];
}

/* A peripheral may change when it is read, and some cores let a debugger's read clear SysTick's COUNTFLAG. */
static bool is_harmless_read(const struct cyc_access *access)
{
	const uint32_t span = access->kind == CYC_ACCESS_BLOCK ? 4U * access->count : 4;

	return access->kind != CYC_ACCESS_WRITE && SYST_CSR - access->address >= span &&
	       (access->address < MEMORY_END || (access->address >= PPB && access->address < PPB_END));
}

/* A running core does not act on the selection of a register to read. A halted one overwrites DCRDR. */
static bool may_select_after(const struct cyc_batch *batch, const struct cyc_access *wait)
{
	if (wait->address == DCRDR || (wait->address == DHCSR && wait->mask & DHCSR_S_REGRDY))
		return false;
	for (const struct cyc_access *later = wait; later < batch->accesses + batch->access_count; later++) {
		if (later->kind == CYC_ACCESS_WAIT && later->address == DCRDR && later->group != wait->group)
			return false;
	}
	return true;
}

static bool is_select(const struct cyc_access *access)
{
	return access->kind == CYC_ACCESS_WRITE && access->address == DCRSR && !(access->value & DCRSR_WRITE);
}

static size_t items_of(const struct cyc_access *access)
{
	return access->kind == CYC_ACCESS_WRITE ? 2 : CYC_MAX(access->count, 1);
}

/* The end of what may run behind a wait before it is known to be met. *items is their size with the wait. */
static size_t harmless_end(const struct cyc_batch *batch, size_t wait, size_t *items)
{
	bool may_select = true;
	size_t i = wait;

	for (*items = 0; i < batch->access_count; i++) {
		const struct cyc_access *access = &batch->accesses[i];

		if (i > wait && (access->count > MAX_LISTED_WORDS ||
				 !(is_select(access) ? may_select : is_harmless_read(access))))
			break;
		may_select &= access->kind != CYC_ACCESS_WAIT || may_select_after(batch, access);
		*items += items_of(access);
	}
	return i;
}

/* The writes before a wait say where the core will stop next, and so how long that takes. */
static struct cyc_stlink_delay *find_delay(struct cyc_stlink *stlink, const struct cyc_batch *batch,
					   size_t first, size_t wait)
{
	uint32_t key = 0;

	for (size_t i = first; i < wait; i++) {
		if (batch->accesses[i].kind == CYC_ACCESS_WRITE)
			key = (key * 31 + batch->accesses[i].value) * 2 + 1;
	}

	struct cyc_stlink_delay *delay = &stlink->delays[key % CYC_COUNT(stlink->delays)];

	if (key && delay->key != key)
		*delay = (struct cyc_stlink_delay){ .key = key, .reads = 2 };
	return key ? delay : NULL;
}

/* Beyond this, another list costs less than the reads. */
static size_t worthwhile_reads(const struct cyc_stlink *stlink)
{
	const uint64_t read_ns =
		CYC_NS_PER_S * TRANSFERS_PER_ITEM * CYC_SWD_TRANSFER_CLOCKS / stlink->adi.link.info.speed_hz;

	return (size_t)CYC_MIN(stlink->round_trip_ns / read_ns + 2, MAX_WAIT_READS);
}

static void add_access(struct plan *plan, const struct cyc_access *access, size_t reads)
{
	plan->items[plan->end++] = plan->list.count;
	if (access->kind == CYC_ACCESS_WRITE)
		cyc_stlink_list_write(&plan->list, access->address, access->value);
	for (uint32_t i = 0; access->kind != CYC_ACCESS_WRITE && i < reads; i++)
		cyc_stlink_list_read(&plan->list,
				     access->address + (access->kind == CYC_ACCESS_BLOCK ? 4 * i : 0));
	plan->items[plan->end] = plan->list.count;
}

static bool add_if_it_fits(struct plan *plan, const struct cyc_access *access, size_t max_items)
{
	if (access->count > MAX_LISTED_WORDS || plan->list.count + items_of(access) > max_items)
		return false;
	add_access(plan, access, items_of(access));
	return true;
}

static void plan_list(struct cyc_stlink *stlink, const struct cyc_batch *batch, size_t first,
		      struct plan *plan)
{
	const size_t max_items = stlink->major == 2 ? CYC_STLINK_V2_ITEMS : CYC_STLINK_V3_ITEMS;
	size_t tail = 1;

	plan->first = plan->end = first;
	plan->delay = NULL;
	cyc_stlink_list_begin(stlink, &plan->list);
	while (batch->accesses[plan->end].kind != CYC_ACCESS_WAIT) {
		if (!add_if_it_fits(plan, &batch->accesses[plan->end], max_items) ||
		    plan->end == batch->access_count)
			return;
	}

	/* A chip that answers WAIT while it sleeps would fail each read that is made before the halt. */
	const size_t end = stlink->stalls ? plan->end + 1 : harmless_end(batch, plan->end, &tail);
	struct cyc_stlink_delay *delay = find_delay(stlink, batch, first, plan->end);
	const size_t reads = delay ? delay->reads : 1;

	/* If it takes two lists anyway, the pause between them does the waiting. */
	if (plan->end > first &&
	    (reads > worthwhile_reads(stlink) || plan->list.count + reads + tail - 1 > max_items)) {
		if (delay && delay->reads > 2)
			delay->reads--;
		return;
	}
	plan->delay = delay;
	add_access(plan, &batch->accesses[plan->end], reads);
	while (plan->end < end && add_if_it_fits(plan, &batch->accesses[plan->end], max_items))
		continue;
}

/* Bits that were cleared by a read in vain go to the next read of that register that counts. A write or a
 * wait loses them, as it does on the target. */
static void take_values(struct cyc_stlink *stlink, const struct cyc_access *access, uint32_t *values,
			bool counts)
{
	for (uint32_t i = 0; i < CYC_MAX(access->count, 1U); i++) {
		const uint32_t address = access->address + (access->kind == CYC_ACCESS_BLOCK ? 4 * i : 0);

		if (!cleared_by_reading(address))
			continue;

		uint32_t *bits = unreported_bits(stlink, address);

		if (access->count && !counts)
			*bits |= values[i] & cleared_by_reading(address);
		else if (access->count)
			values[i] |= *bits;
		if (counts && (access->kind != CYC_ACCESS_WRITE || address != DHCSR))
			*bits = 0;
	}
}

/* The number of the wait's first read that was met, from 1; 0 if none was. */
static size_t met_at(const struct cyc_access *wait, const uint32_t *values, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if ((values[i] & wait->mask) == wait->value)
			return i + 1;
	}
	return 0;
}

/* A read too many costs little, and one too few costs a list, so their number rises fast and falls slowly. */
static void learn_delay(const struct cyc_stlink *stlink, struct cyc_stlink_delay *delay, size_t met)
{
	if (!met)
		delay->reads = CYC_MIN(2 * delay->reads + 2, 2 * worthwhile_reads(stlink));
	else if (delay->reads > met + 1)
		delay->reads -= (delay->reads - met + 6) / 8;
}

/* After a wait was not met: it is tried again until its time is up, and then its group ends. */
static void note_unmet(struct cyc_batch *batch, struct progress *progress)
{
	const size_t wait = progress->next;

	if (!progress->deadline_ns || progress->waited_for != wait)
		*progress = (struct progress){ wait, wait, cyc_clock_now() + WAIT_NS };
	if (cyc_clock_now() < progress->deadline_ns)
		return;
	cyc_batch_miss(batch, wait);
	while (progress->next < batch->access_count &&
	       batch->accesses[progress->next].group == batch->accesses[wait].group)
		progress->next++;
}

static void take_results(struct cyc_stlink *stlink, struct cyc_batch *batch, struct plan *plan,
			 struct progress *progress)
{
	for (size_t i = plan->first; i < plan->end; i++) {
		const struct cyc_access *access = &batch->accesses[i];
		uint32_t *values = plan->list.words + plan->items[i];
		const bool counts = i == progress->next;

		take_values(stlink, access, values, counts);
		if (!counts)
			continue;
		memcpy(batch->values + access->slot, values, access->count * sizeof(*values));

		const size_t met = access->kind != CYC_ACCESS_WAIT
					   ? 1
					   : met_at(access, values, plan->items[i + 1] - plan->items[i]);

		if (access->kind == CYC_ACCESS_WAIT && plan->delay) {
			learn_delay(stlink, plan->delay, met);
			plan->delay = NULL;
		}
		if (met)
			progress->next++;
		else
			note_unmet(batch, progress);
	}
}

static int run_list(struct cyc_stlink *stlink, struct cyc_batch *batch, struct progress *progress,
		    struct cyc_error *err)
{
	struct plan plan;

	plan_list(stlink, batch, progress->next, &plan);

	int status = cyc_stlink_list_run(stlink, &plan.list, err);

	if (status)
		return status;
	if (plan.list.failure == CYC_STLINK_OK) {
		take_results(stlink, batch, &plan, progress);
		return 0;
	}

	size_t failed = plan.first;

	while (plan.items[failed + 1] <= plan.list.failed)
		failed++;
	while (progress->next < failed && batch->accesses[progress->next].kind != CYC_ACCESS_WAIT)
		progress->next++;
	status = cyc_stlink_check(plan.list.failure, &batch->accesses[failed], err);
	return status ? status : cyc_adi_fail(CYC_ACK_FAULT, &batch->accesses[failed], err);
}

static int run_alone(struct cyc_stlink *stlink, struct cyc_batch *batch, struct progress *progress,
		     struct cyc_error *err)
{
	const struct cyc_access *access = &batch->accesses[progress->next];
	const bool may_repeat = is_harmless_read(access) && !cleared_by_reading(access->address);
	uint32_t word = 0;
	uint32_t *values = access->count ? batch->values + access->slot : &word;
	const int status = cyc_stlink_access(stlink, access, may_repeat, values, err);

	if (status)
		return status;
	take_values(stlink, access, values, true);
	if (access->kind != CYC_ACCESS_WAIT || met_at(access, &word, 1))
		progress->next++;
	else
		note_unmet(batch, progress);
	return 0;
}

void cyc_stlink_submit(struct cyc_link *link, struct cyc_batch *batch)
{
	struct cyc_stlink *stlink = (struct cyc_stlink *)link;
	const bool has_lists = cyc_stlink_has(stlink, CYC_STLINK_HAS_LISTS);
	struct progress progress = { 0 };
	int status = link->failure.status == CYC_NO_PROBE ? CYC_NO_PROBE
							  : cyc_stlink_prepare_port(stlink, &link->failure);

	while (!status && progress.next < batch->access_count) {
		if (has_lists && batch->accesses[progress.next].count <= MAX_LISTED_WORDS)
			status = run_list(stlink, batch, &progress, &link->failure);
		else
			status = run_alone(stlink, batch, &progress, &link->failure);
	}
	stlink->stalls |= status == CYC_BUSY;
	batch->completed = progress.next;
	batch->failed = status != 0;
	if (status)
		cyc_stlink_recover(stlink, status);
}
