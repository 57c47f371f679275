/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The halt method: where the core must stop next, and how it gets there. */
#include "measure/calls/halt/halt.h"

#include <string.h>

/* How long sites wait for a call before others get their comparators. */
#define TURN_NS (100 * CYC_NS_PER_MS)
/* With several sites, one that has come this often gets the comparators to itself while it keeps coming.
 * Rarer ones never do: at boot, the next may follow at once. */
#define FREQUENT_CALLS 2

static bool add_traps(const struct cyc_halt *halt, struct cyc_halt_call *call, const uint32_t *addresses,
		      size_t count)
{
	const size_t total = call->trap_count + count;

	memcpy(call->traps + call->trap_count, addresses, count * sizeof(*addresses));
	if (cyc_halt_traps_that_fit(halt, call->traps, total) < total)
		return false;
	call->trap_count = total;
	return true;
}

int cyc_halt_choose_traps(const struct cyc_halt *halt, struct cyc_halt_call *call, struct cyc_error *err)
{
	const struct cyc_halt_site *site = call->site;
	const bool is_region = site->site.kind == CYC_SITE_REGION;
	const bool reaches_end = call->pairing != CYC_PAIR_SWITCH && cyc_halt_is_breakable(halt, call->end);

	call->traps_exits = !is_region && !reaches_end && site->exit_count;
	/* Without an exact stack pointer at each end, only a second entry shows that two calls overlap. */
	call->must_be_alone = reaches_end ? call->late && is_region : !call->traps_exits;
	if (!(call->traps_exits ? add_traps(halt, call, site->exits, site->exit_count)
				: add_traps(halt, call, &call->end, 1)) ||
	    (call->must_be_alone && !add_traps(halt, call, &site->site.from, 1)))
		return cyc_fail(err, CYC_UNSUPPORTED,
				"%s ends at 0x%08x, for which no breakpoint or watchpoint is free; remove "
				"those of your debugger",
				site->site.name, call->end);
	/* As far as comparators are left, they watch for the ways round the end. */
	if (!call->must_be_alone && site->may_miss_end && !call->late)
		add_traps(halt, call, &site->site.from, 1);
	if (is_region && site->exit_count)
		call->traps_exits = add_traps(halt, call, site->exits, site->exit_count);
	return 0;
}

size_t cyc_halt_count_open_sites(const struct cyc_halt *halt)
{
	size_t count = 0;

	for (size_t i = 0; i < halt->site_count; i++)
		count += cyc_halt_site_is_open(halt, &halt->sites[i]);
	return count;
}

/* The entries of as many unfinished sites as the comparators hold. */
static void trap_entries(struct cyc_halt *halt, struct cyc_halt_trip *trip)
{
	const uint64_t now = cyc_clock_now();

	if (now - halt->turn_ns > TURN_NS && halt->sites_wait) {
		halt->turn = (halt->turn + 1) % halt->site_count;
		halt->turn_ns = now;
	}
	halt->sites_wait = false;
	/* Its trust would be lost if another site's call came first. */
	if (halt->favourite && now - halt->favourite_ns < TURN_NS &&
	    cyc_halt_site_is_open(halt, halt->favourite)) {
		trip->traps[trip->trap_count++] = halt->favourite->site.from;
		return;
	}
	for (size_t i = 0; i < halt->site_count; i++) {
		struct cyc_halt_site *site = &halt->sites[(halt->turn + i) % halt->site_count];

		if (!cyc_halt_site_is_open(halt, site))
			continue;
		trip->traps[trip->trap_count] = site->site.from;
		if (cyc_halt_traps_that_fit(halt, trip->traps, trip->trap_count + 1) > trip->trap_count) {
			trip->trap_count++;
		} else {
			halt->sites_wait = true;
			halt->boot_is_watched = false;
			site->trusted_count = 0;
		}
	}
}

static bool can_run_through(const struct cyc_halt *halt)
{
	const struct cyc_halt_call *call = &halt->call;
	const struct cyc_halt_site *site = call->site;

	return !call->resumes && !call->late && call->trap_count == 1 && !call->traps_exits &&
	       !halt->registers_are_slow && call->pairing == CYC_PAIR_BY_SP &&
	       !halt->firmware_writes_counter && cyc_halt_is_breakable(halt, site->site.from) &&
	       site->calls + call->wanted < halt->job.request.count &&
	       (site->calls >= FREQUENT_CALLS || cyc_halt_count_open_sites(halt) == 1);
}

static void trap_ends(struct cyc_halt *halt, struct cyc_halt_trip *trip)
{
	const struct cyc_halt_call *call = &halt->call;
	const struct cyc_target *target = halt->job.target;

	memcpy(trip->traps, call->traps, sizeof(call->traps));
	trip->trap_count = call->trap_count;
	trip->masked = call->masked;
	trip->reads_arguments = !call->resumes && !call->late && call->site->site.kind == CYC_SITE_FUNCTION &&
				!call->is_handler && call->wanted;
	trip->runs_through = can_run_through(halt);
	trip->trusts_quiet = !target->link->info.waits_on_probe && target->core.has_exception_counter &&
			     call->site->site.kind == CYC_SITE_FUNCTION && !call->site->may_recurse &&
			     !call->is_handler && !call->interrupt_was_pending;
	/* The other entries are not armed meanwhile. */
	halt->boot_is_watched = false;
	for (size_t i = 0; i < halt->site_count; i++) {
		if (&halt->sites[i] != call->site)
			halt->sites[i].trusted_count = 0;
	}
}

struct cyc_halt_trip cyc_halt_plan_trip(struct cyc_halt *halt)
{
	struct cyc_halt_trip trip = { .motion = halt->stop.halted ? CYC_HALT_RESUME : CYC_HALT_WAIT };

	if (halt->calibrating)
		return (struct cyc_halt_trip){ .motion = trip.motion,
					       .masked = true,
					       .traps = { halt->calibration_start.pc },
					       .trap_count = 1 };
	if (halt->call.site)
		trap_ends(halt, &trip);
	else if (!halt->awaits_reset)
		trap_entries(halt, &trip);
	/* Interrupts can be unmasked only in a halt. */
	if (!halt->stop.halted && !halt->call.site && halt->job.target->state.masked)
		trip.motion = CYC_HALT_STOP;
	/* Resuming onto a trap would stop there again. */
	for (size_t i = 0; halt->stop.halted && i < trip.trap_count; i++) {
		if (trip.traps[i] == halt->stop.pc)
			return (struct cyc_halt_trip){ .motion = CYC_HALT_STEP,
						       .reads_arguments = trip.reads_arguments };
	}
	return trip;
}
