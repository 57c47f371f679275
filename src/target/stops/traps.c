/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "target/stops/traps.h"

#include "base/array.h"
#include "target/comparators.h"

/* A watchpoint that is turned on and off with each call is checked all the time, which saves a round trip. */
#define FRESH_READOUTS 4

static bool take_word(struct cyc_traps *traps, enum cyc_trap_role role, uint32_t address)
{
	struct cyc_trap_watch watch = { .role = role, .width = 1, .address = address };
	const enum cyc_watch_purpose purpose =
		role == CYC_ROLE_ADDRESS ? CYC_WATCH_HALT_ON_PC : CYC_WATCH_HALT_ON_WRITE;
	const bool taken = cyc_watchpoint_take(traps->target, purpose, &watch.index);

	if (taken)
		traps->watches[traps->watch_count++] = watch;
	return taken;
}

static void take_range(struct cyc_traps *traps, enum cyc_trap_role role, uint32_t address, uint32_t bits)
{
	struct cyc_trap_watch watch = { .role = role, .address = address, .bits = bits };

	if (cyc_watchpoint_take_range(traps->target, &watch.index, &watch.width))
		traps->watches[traps->watch_count++] = watch;
}

void cyc_traps_take_watchpoints(struct cyc_traps *traps, enum cyc_counter_kind counter,
				struct cyc_trap_needs needs)
{
	if (needs.address)
		take_word(traps, CYC_ROLE_ADDRESS, 0);
	if (needs.system)
		take_range(traps, CYC_ROLE_SYSTEM, SCS_BASE, SCS_ADDRESS_BITS);
	if (needs.software_irq && cyc_traps_have(traps, CYC_ROLE_SYSTEM))
		take_word(traps, CYC_ROLE_SYSTEM, needs.software_irq);
	/* Firmware that wants a comparator usually takes the first, and the control register is missed least.
	 */
	if (counter == CYC_COUNTER_CYCCNT && cyc_watchpoints_free(traps->target, CYC_WATCH_HALT_ON_WRITE) > 1)
		take_word(traps, CYC_ROLE_CONTROL, DWT_CTRL);
	if (counter == CYC_COUNTER_CYCCNT)
		take_word(traps, CYC_ROLE_COUNTER, DWT_CYCCNT);
	else
		take_range(traps, CYC_ROLE_COUNTER, SYST_CSR, SYST_ADDRESS_BITS);
	if (!needs.system)
		take_range(traps, CYC_ROLE_SYSTEM, SCS_BASE, SCS_ADDRESS_BITS);
	while (take_word(traps, CYC_ROLE_ADDRESS, 0))
		continue;
}

static size_t count_role(const struct cyc_traps *traps, enum cyc_trap_role role)
{
	size_t count = 0;

	for (size_t i = 0; i < traps->watch_count; i++)
		count += traps->watches[i].role == role && !traps->watches[i].lost;
	return count;
}

bool cyc_traps_have(const struct cyc_traps *traps, enum cyc_trap_role role)
{
	return count_role(traps, role);
}

bool cyc_trap_is_breakable(const struct cyc_target *target, uint32_t address)
{
	return cyc_breakpoints_free(target) && cyc_breakpoint_reaches(target, address);
}

bool cyc_trap_set_has(const struct cyc_trap_set *set, uint32_t address)
{
	for (size_t i = 0; i < set->count; i++) {
		if (set->addresses[i] == address)
			return true;
	}
	return false;
}

/* Those of the set that get a breakpoint, or the others. Returns their number. */
static size_t select_addresses(const struct cyc_traps *traps, const struct cyc_trap_set *set, bool breakable,
			       uint32_t *addresses)
{
	size_t count = 0;

	for (size_t i = 0; i < set->count; i++) {
		if (cyc_trap_is_breakable(traps->target, set->addresses[i]) == breakable)
			addresses[count++] = set->addresses[i];
	}
	return count;
}

/* An address that a breakpoint can reach never gets a watchpoint: to wait for a turn is better than bounds.
 */
bool cyc_traps_add(const struct cyc_traps *traps, struct cyc_trap_set *set, const uint32_t *addresses,
		   size_t count)
{
	struct cyc_trap_set grown = *set;
	uint32_t chosen[CYC_MAX_TRAPS];

	for (size_t i = 0; i < count; i++) {
		if (cyc_trap_set_has(&grown, addresses[i]))
			continue;
		if (grown.count == CYC_MAX_TRAPS)
			return false;
		grown.addresses[grown.count++] = addresses[i];
	}

	const size_t breakpoints = select_addresses(traps, &grown, true, chosen);

	if (breakpoints > cyc_breakpoints_free(traps->target) ||
	    grown.count - breakpoints > count_role(traps, CYC_ROLE_ADDRESS))
		return false;
	*set = grown;
	return true;
}

/* Which watchpoints the set wants, one bit each, and their addresses. */
static uint32_t assign(const struct cyc_traps *traps, const struct cyc_trap_set *set, uint32_t *addresses)
{
	uint32_t unbreakable[CYC_MAX_TRAPS];
	const size_t count = select_addresses(traps, set, false, unbreakable);
	uint32_t wanted = 0;

	for (size_t i = 0, next = 0; i < traps->watch_count; i++) {
		const struct cyc_trap_watch *watch = &traps->watches[i];
		const bool is_address = watch->role == CYC_ROLE_ADDRESS;
		const bool on = !watch->lost && (is_address                       ? next < count
						 : watch->role == CYC_ROLE_SYSTEM ? set->watches_system
										  : set->guards_counter);

		addresses[i] = on && is_address ? unbreakable[next++] : watch->address;
		wanted |= on ? 1U << i : 0;
	}
	return wanted;
}

int cyc_traps_prepare(struct cyc_traps *traps, const struct cyc_trap_set *set, struct cyc_error *err)
{
	uint32_t addresses[CYC_MAX_WATCHPOINTS];
	const uint32_t wanted = assign(traps, set, addresses);
	struct cyc_batch batch = { 0 };
	bool is_stale = false;

	for (size_t i = 0; i < traps->watch_count; i++) {
		struct cyc_trap_watch *watch = &traps->watches[i];

		is_stale |= wanted >> i & 1 && !watch->freshness;
		watch->freshness = wanted >> i & 1 ? FRESH_READOUTS : watch->freshness;
	}
	if (!is_stale)
		return 0;
	cyc_traps_queue_check(traps, &batch);

	const int status = cyc_target_run(traps->target, &batch, err);

	if (!status)
		cyc_traps_take_check(traps);
	return status;
}

void cyc_traps_queue(struct cyc_traps *traps, struct cyc_batch *batch, const struct cyc_trap_set *set)
{
	uint32_t addresses[CYC_MAX_TRAPS];

	cyc_breakpoints_queue(traps->target, batch, addresses, select_addresses(traps, set, true, addresses));

	const uint32_t wanted = assign(traps, set, addresses);

	for (size_t i = 0; i < traps->watch_count; i++) {
		struct cyc_trap_watch *watch = &traps->watches[i];
		const enum cyc_watch_purpose purpose =
			watch->role == CYC_ROLE_ADDRESS ? CYC_WATCH_HALT_ON_PC : CYC_WATCH_HALT_ON_WRITE;

		watch->armed = wanted >> i & 1;
		watch->matched &= watch->armed && watch->address == addresses[i];
		watch->address = addresses[i];
		if (watch->bits)
			cyc_watchpoint_queue_range(traps->target, batch, watch->index, watch->armed,
						   watch->address, watch->bits);
		else
			cyc_watchpoint_queue(traps->target, batch, watch->index,
					     watch->armed ? purpose : CYC_WATCH_OFF, watch->address);
	}
}

void cyc_traps_queue_check(struct cyc_traps *traps, struct cyc_batch *batch)
{
	for (size_t i = 0; i < traps->watch_count; i++) {
		struct cyc_trap_watch *watch = &traps->watches[i];

		watch->freshness -= watch->freshness && !watch->armed;
		for (uint32_t j = 0; j < watch->width; j++)
			watch->words[j] = watch->freshness && !watch->lost
						  ? cyc_watchpoint_queue_check(batch, watch->index + j)
						  : NULL;
	}
}

bool cyc_traps_take_check(struct cyc_traps *traps)
{
	bool kept = true;

	for (size_t i = 0; i < traps->watch_count; i++) {
		struct cyc_trap_watch *watch = &traps->watches[i];

		for (uint32_t j = 0; j < watch->width && watch->words[j]; j++) {
			bool matched;

			watch->lost |= !cyc_watchpoint_take_check(traps->target, watch->index + j,
								  watch->words[j], &matched);
			watch->matched |= matched && watch->armed;
		}
		kept &= !(watch->lost && watch->armed && watch->role == CYC_ROLE_ADDRESS);
	}
	return kept;
}

bool cyc_traps_take_match(struct cyc_traps *traps, enum cyc_trap_role role, struct cyc_stop *stop)
{
	bool any = false;

	for (size_t i = 0; i < traps->watch_count; i++) {
		struct cyc_trap_watch *watch = &traps->watches[i];

		if (watch->role != role || !watch->matched)
			continue;
		if (role == CYC_ROLE_ADDRESS)
			stop->late[stop->late_count++] = watch->address;
		watch->matched = false;
		any = true;
	}
	return any;
}
