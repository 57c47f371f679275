/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "measure/calls/halt/plan.h"

#include "base/clock.h"
#include "target/comparators.h"

/* How long sites wait for a call before others get their comparators. */
#define TURN_NS (100 * CYC_NS_PER_MS)
/* The first calls are watched for requests whatever the image says, since an address may come as an argument.
 */
#define WATCHED_CALLS 2
#define SPARE_BREAKPOINTS 2

static bool add(const struct cyc_plan *plan, struct cyc_trap_set *set, const uint32_t *addresses,
		size_t count)
{
	return cyc_traps_add(&plan->stops->traps, set, addresses, count);
}

static bool add_places(const struct cyc_plan *plan, struct cyc_trap_set *set, const struct cyc_places *places)
{
	return add(plan, set, places->addresses, places->count) && !places->has_more;
}

static bool add_exits(const struct cyc_plan *plan, struct cyc_trap_set *set, const struct cyc_call_site *site)
{
	for (size_t i = 0; i < site->exit_count; i++) {
		if (!cyc_trap_is_breakable(plan->stops->target, site->exits[i]))
			return false;
	}
	return site->exit_count && add(plan, set, site->exits, site->exit_count);
}

/* A return address that no breakpoint reaches is reached by a step from an exit, or else by a watchpoint. */
static bool add_end(const struct cyc_plan *plan, struct cyc_trap_set *set, const struct cyc_open_call *call)
{
	const struct cyc_call_site *site = call->site;

	if (site->site.kind == CYC_SITE_REGION)
		return add(plan, set, site->site.ends.addresses, site->site.ends.count) &&
		       add(plan, set, &call->end, site->site.leaves_caller);
	if (call->pairing == CYC_PAIR_SWITCH)
		return true;
	return (!cyc_trap_is_breakable(plan->stops->target, call->end) && add_exits(plan, set, site)) ||
	       add(plan, set, &call->end, 1);
}

/* The traps without which the calls in this state would be lost. */
static bool add_needs(const struct cyc_plan *plan, struct cyc_trap_set *set, enum cyc_call_state state)
{
	const struct cyc_tracker *tracker = plan->tracker;
	bool fits = true;

	for (const struct cyc_open_call *call = tracker->calls; call < tracker->calls + tracker->count;
	     call++) {
		if (call->state == state)
			fits &= state == CYC_CALL_PAUSED ? add(plan, set, &call->pause_pc, 1)
							 : add_end(plan, set, call);
	}
	return fits;
}

bool cyc_plan_admits(const struct cyc_plan *plan, const struct cyc_open_call *call)
{
	struct cyc_trap_set set = { 0 };

	return plan->tracker->count < CYC_MAX_OPEN_CALLS && add_needs(plan, &set, CYC_CALL_HELD) &&
	       add_needs(plan, &set, CYC_CALL_PAUSED) && add_needs(plan, &set, CYC_CALL_FREE) &&
	       add_end(plan, &set, call);
}

bool cyc_plan_can_pause(const struct cyc_plan *plan)
{
	const uint32_t pc = plan->stops->stop.pc;
	struct cyc_trap_set set = { 0 };

	return cyc_trap_is_breakable(plan->stops->target, pc) && add_needs(plan, &set, CYC_CALL_PAUSED) &&
	       add_needs(plan, &set, CYC_CALL_FREE) && add(plan, &set, &pc, 1);
}

/* As far as comparators are left, they watch for the ways round a call's end. */
static void add_detours(const struct cyc_plan *plan, struct cyc_trap_set *set,
			const struct cyc_open_call *call)
{
	if (call->site->may_miss_end && !call->late)
		add(plan, set, &call->start, 1);
	if (call->site->site.kind == CYC_SITE_REGION)
		add_exits(plan, set, call->site);
}

/* Most of these loops poll a peripheral or are never reached, so they leave room for other traps. */
static void add_polls(const struct cyc_plan *plan, struct cyc_trap_set *set, const struct cyc_places *polls)
{
	const struct cyc_target *target = plan->stops->target;

	for (size_t i = 0; i < polls->count && set->count + SPARE_BREAKPOINTS < cyc_breakpoints_free(target);
	     i++) {
		if (cyc_trap_is_breakable(target, polls->addresses[i]))
			add(plan, set, &polls->addresses[i], 1);
	}
}

static void plan_held(const struct cyc_plan *plan, struct cyc_move *move)
{
	struct cyc_tracker *tracker = plan->tracker;
	struct cyc_trap_set *set = &move->traps;

	move->masked = true;
	add_needs(plan, set, CYC_CALL_HELD);
	for (struct cyc_open_call *call = tracker->calls; call < tracker->calls + tracker->count; call++) {
		const struct cyc_halt_site *site = &plan->sites->items[call->id];

		if (call->state != CYC_CALL_HELD)
			continue;
		if (call->pairing == CYC_PAIR_SWITCH &&
		    (call->single_steps |= !add_exits(plan, set, call->site)))
			move->motion = CYC_MOVE_STEP;
		set->watches_system |= call->site->may_request || site->history.starts <= WATCHED_CALLS;
		add_places(plan, set, &call->site->yields);
		/* A sleep that is not trapped may end at once, for an interrupt that is held off. */
		call->slept |= !add_places(plan, set, &call->site->sleeps) && call->site->sleeps.count;
		add_places(plan, set, &call->site->spins);
		add_detours(plan, set, call);
		add_polls(plan, set, &call->site->polls);
	}
	/* A region may end in the middle of a call that began after it. */
	for (const struct cyc_open_call *call = tracker->calls; call < tracker->calls + tracker->count;
	     call++) {
		if (call->state == CYC_CALL_FREE && call->site->site.kind == CYC_SITE_REGION)
			add_end(plan, set, call);
	}
}

static void plan_free_call(const struct cyc_plan *plan, struct cyc_move *move, struct cyc_open_call *call)
{
	const struct cyc_stops *stops = plan->stops;
	/* Until it is interrupted, only its own code runs. */
	const struct cyc_places *sleeps = call->release == CYC_RELEASE_ELAPSED && !call->on_process_stack
						  ? &call->site->sleeps
						  : &plan->sleeps;

	move->needs_cycles = true;
	if (cyc_counter_wraps_often(&stops->counter) && stops->counter.systick.interrupts &&
	    stops->has_tick_handler && cyc_trap_is_breakable(stops->target, stops->tick_handler))
		add(plan, &move->traps, &stops->tick_handler, 1);
	if (!stops->counts_sleep && !call->slept)
		call->slept = !add_places(plan, &move->traps, sleeps) &&
			      (sleeps->count || call->release != CYC_RELEASE_ELAPSED);
	/* DWT_EXCCNT can come round to where it was, if the call requests enough interrupts itself. */
	move->traps.watches_system |=
		call->release == CYC_RELEASE_ELAPSED && call->site->may_request && !call->interrupted;
	add_detours(plan, &move->traps, call);
}

static void plan_unmasked(const struct cyc_plan *plan, struct cyc_move *move)
{
	struct cyc_tracker *tracker = plan->tracker;
	const struct cyc_stop *stop = &plan->stops->stop;

	add_needs(plan, &move->traps, CYC_CALL_PAUSED);
	add_needs(plan, &move->traps, CYC_CALL_FREE);
	for (struct cyc_open_call *call = tracker->calls; call < tracker->calls + tracker->count; call++) {
		/* A call that has waited counts its pauses too. */
		if (call->release)
			plan_free_call(plan, move, call);
		if (call->state == CYC_CALL_FREE)
			continue;
		move->comes_back |= call->pause_pc == stop->pc && call->pause_sp == stop->sp;
		if (call->pairing == CYC_PAIR_ANY)
			add_end(plan, &move->traps, call);
	}
	/* The code has found nothing to do, and is about to sleep. If the interrupt that it will wait for
	 * came in the halt and ran now, it would sleep on for ever. So that interrupt ends the sleep, as it
	 * would have. */
	if (stop->halted && !move->comes_back && !cyc_stop_is_critical(stop) &&
	    cyc_places_hold(&plan->sleeps, stop->pc)) {
		move->only_if_quiet = true;
		move->motion = ICSR_VECTPENDING(stop->icsr) ? CYC_MOVE_STEP : CYC_MOVE_RUN;
	}
}

/* The site's innermost open call, or NULL. */
static const struct cyc_open_call *open_call_of(const struct cyc_plan *plan, size_t id)
{
	for (size_t i = plan->tracker->count; i-- > 0;) {
		if (plan->tracker->calls[i].id == id)
			return &plan->tracker->calls[i];
	}
	return NULL;
}

/* Whether another call of the site can start before this one ends. An elapsed call that is no task's gets its
 * first run without that trap, which would cost a step, and few calls need a second. */
static bool may_overlap(const struct cyc_open_call *call, const struct cyc_move *move)
{
	if (!call)
		return true;
	if (call->state != CYC_CALL_FREE)
		return call->state == CYC_CALL_PAUSED && !(move->masked && call->site->entry_is_loop);
	return call->release != CYC_RELEASE_ELAPSED || call->on_process_stack || call->elapsed.resumes;
}

/* False unless all get a trap. Inlined copies that outnumber the comparators take turns. */
static bool add_copies(const struct cyc_plan *plan, struct cyc_move *move, struct cyc_halt_site *site,
		       uint64_t now)
{
	const size_t count = site->more_count + 1;
	size_t added = 0;

	for (; added < count; added++) {
		const struct cyc_copies *starts =
			&cyc_halt_site_copy(site, (site->first_copy + added) % count)->site.starts;

		if (!add(plan, &move->traps, starts->addresses, starts->count))
			break;
	}
	site->history.took_turns |= added && added < count && !move->masked;
	if (added < count && now - site->turn_ns > TURN_NS) {
		site->first_copy += added;
		site->turn_ns = now;
	}
	return added == count;
}

static void add_starts(struct cyc_plan *plan, struct cyc_move *move, bool wants_starts)
{
	const uint64_t now = cyc_clock_now();

	if (now - plan->turn_ns > TURN_NS && plan->sites_wait) {
		plan->turn = (plan->turn + 1) % plan->sites->count;
		plan->turn_ns = now;
	}
	plan->sites_wait &= move->masked;
	for (size_t i = 0; i < plan->sites->count; i++) {
		const size_t id = (plan->turn + i) % plan->sites->count;
		struct cyc_halt_site *site = &plan->sites->items[id];
		const struct cyc_open_call *call = open_call_of(plan, id);
		const bool is_wanted =
			wants_starts && cyc_halt_site_wants_call(site) && may_overlap(call, move);
		/* A free call would stop at each turn of that loop. */
		const bool is_possible = !(call && call->state == CYC_CALL_FREE && call->site->entry_is_loop);

		if (is_wanted && is_possible && add_copies(plan, move, site, now))
			continue;
		plan->sites_wait |= is_wanted && !move->masked;
		site->history.was_unwatched |= is_wanted && call && !move->masked && call->on_process_stack;
		if (!call || call->state != CYC_CALL_HELD)
			site->trust = (struct cyc_trust){ 0 };
	}
}

static size_t count_unfinished(const struct cyc_halt_sites *sites)
{
	size_t count = 0;

	for (size_t i = 0; i < sites->count; i++)
		count += cyc_halt_site_wants_call(&sites->items[i]);
	return count;
}

/* A short call with nothing to watch on the way takes one round trip. */
static struct cyc_pass plan_pass(const struct cyc_plan *plan, const struct cyc_move *move,
				 const struct cyc_open_call *call)
{
	const struct cyc_halt_site *site = &plan->sites->items[call->id];
	const struct cyc_call_site *code = call->site;
	const bool is_function = code->site.kind == CYC_SITE_FUNCTION;

	return (struct cyc_pass){
		.wanted = plan->tracker->count == 1 && !call->late && call->pairing == CYC_PAIR_BY_SP &&
			  move->traps.count == 1 &&
			  cyc_trap_set_has(&move->traps, is_function ? call->end : code->site.to) &&
			  !move->traps.watches_system && !code->may_break && !site->cannot_pass &&
			  code->site.starts.count == 1 && !site->more_count &&
			  cyc_trap_is_breakable(plan->stops->target, move->traps.addresses[0]) &&
			  cyc_halt_site_wants_call(site) && count_unfinished(plan->sites) == 1,
		.is_sure = move->masked && is_function && !call->is_handler && !code->may_recurse,
		.sp = call->end_sp - code->end_frames[0],
		.next = call->start,
	};
}

struct cyc_move cyc_plan_move(struct cyc_plan *plan, bool wants_starts)
{
	struct cyc_tracker *tracker = plan->tracker;
	const struct cyc_open_call *newest = tracker->count ? &tracker->calls[tracker->count - 1] : NULL;
	struct cyc_move move = { .traps = { .guards_counter = newest } };

	if (cyc_tracker_top(tracker, CYC_CALL_HELD))
		plan_held(plan, &move);
	else
		plan_unmasked(plan, &move);
	add_starts(plan, &move, wants_starts);
	if (newest && !newest->elapsed.resumes) {
		move.reads_arguments = newest->counts && !newest->late && !newest->is_handler &&
				       newest->site->site.kind == CYC_SITE_FUNCTION;
		move.pass = plan_pass(plan, &move, newest);
	}
	return move;
}
