/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "measure/masked/turns.h"

#include "base/clock.h"
#include "base/text.h"
#include "image/source.h"
#include "target/comparators.h"

#include <string.h>

#define HITS_PER_TURN 8
#define TURN_NS (25 * CYC_NS_PER_MS)

static bool lies_in(struct cyc_image *image, uint32_t address, const char *name, struct cyc_nearest *nearest)
{
	struct cyc_source chain[CYC_SOURCE_MAX_DEPTH];
	const size_t length = cyc_source_at(image, address, chain, CYC_COUNT(chain));

	for (size_t i = 0; i < length; i++) {
		if (strcmp(chain[i].function, name) == 0)
			return true;
		cyc_nearest_offer(nearest, chain[i].function);
	}
	return false;
}

static bool add_raiser(struct cyc_turns *turns, struct cyc_mask_write write, uint32_t raised_at)
{
	struct cyc_raiser *raiser = cyc_turns_find(turns, write.address);

	if (!raiser && !(raiser = cyc_array_push(&turns->raisers)))
		return false;
	raiser->write = write;
	raiser->raised_at = raised_at;
	return true;
}

/* name is NULL for all. */
static int add_raisers(struct cyc_turns *turns, const struct cyc_masks *masks, const char *name,
		       struct cyc_error *err)
{
	struct cyc_nearest nearest = { .typed = name };
	bool any = false;

	for (size_t i = 0; i < masks->writes.count; i++) {
		const struct cyc_mask_write *write = &masks->writes.items[i];

		if (write->effect == CYC_MASK_CLEARS ||
		    (name && !lies_in(masks->image, write->address, name, &nearest)))
			continue;
		any = true;
		if (!add_raiser(turns, *write, write->address))
			return cyc_fail_memory(err);
	}
	for (size_t i = 0; i < masks->calls.count; i++) {
		const struct cyc_mask_call *call = &masks->calls.items[i];
		struct cyc_raiser *helper = cyc_turns_find(turns, call->raised_at);

		if (name && !lies_in(masks->image, call->address, name, &nearest) &&
		    !lies_in(masks->image, call->raised_at, name, &nearest))
			continue;
		if (helper)
			helper->has_callers = true;
		any = true;
		if (!add_raiser(turns, (struct cyc_mask_write){ call->address, CYC_MASK_RAISES },
				call->raised_at))
			return cyc_fail_memory(err);
	}
	if (any)
		return 0;
	if (nearest.best)
		return cyc_fail(err, CYC_INVALID, "no function '%s' masks interrupts; did you mean %s?", name,
				nearest.best);
	return cyc_fail(err, CYC_INVALID, "no instruction in %s raises PRIMASK, FAULTMASK or BASEPRI%s",
			name ? name : cyc_image_info(masks->image)->name,
			name ? "; if it calls a helper for that, name the helper" : "");
}

int cyc_turns_choose(struct cyc_turns *turns, const struct cyc_masks *masks,
		     const struct cyc_request *request, struct cyc_error *err)
{
	int status = request->what_count ? 0 : add_raisers(turns, masks, NULL, err);

	for (size_t i = 0; i < request->what_count && !status; i++)
		status = add_raisers(turns, masks, request->what[i], err);
	turns->wanted = request->count;
	return status;
}

struct cyc_raiser *cyc_turns_find(const struct cyc_turns *turns, uint32_t address)
{
	for (size_t i = 0; i < turns->raisers.count; i++)
		if (turns->raisers.items[i].write.address == address)
			return &turns->raisers.items[i];
	return NULL;
}

static bool wants_more(const struct cyc_turns *turns, const struct cyc_raiser *raiser)
{
	return raiser->is_reachable && (!turns->wanted || raiser->stretches < turns->wanted);
}

/* It seems to put back an old value only. After its first turn it gets the breakpoints that are left over. */
static bool is_unlikely(const struct cyc_raiser *raiser)
{
	return raiser->write.effect == CYC_MASK_RESTORES && raiser->was_watched && !raiser->stretches;
}

static bool is_unseen(const struct cyc_raiser *raiser)
{
	return raiser->is_reachable && !raiser->ran && raiser->write.effect != CYC_MASK_RESTORES;
}

static void begin_search(struct cyc_turns *turns)
{
	const size_t count = turns->raisers.count, first = turns->next_unseen;
	size_t spare = turns->breakpoints;

	for (size_t i = 0; i < count; i++) {
		struct cyc_raiser *raiser = &turns->raisers.items[(first + i) % count];

		raiser->is_armed = is_unseen(raiser) && spare;
		if (raiser->is_armed) {
			spare--;
			turns->next_unseen = (first + i + 1) % count;
		}
	}
}

static void begin_turn(struct cyc_turns *turns)
{
	const size_t count = turns->raisers.count, first = turns->next;
	const uint64_t now = cyc_clock_now();
	const int64_t lasted_ns = turns->began_ns ? (int64_t)(now - turns->began_ns) : 0;
	size_t spare = turns->breakpoints, unseen = 0;

	for (size_t i = 0; i < count; i++) {
		turns->raisers.items[i].hits = 0;
		turns->raisers.items[i].had_turn = turns->raisers.items[i].was_watched;
		unseen += is_unseen(&turns->raisers.items[i]);
	}

	/* Once those that have not run yet are few, they keep their breakpoints. */
	const bool keeps_unseen = unseen < spare;

	turns->search_credit_ns += turns->searches ? -lasted_ns : lasted_ns;
	turns->searches = !keeps_unseen && turns->search_credit_ns > (int64_t)TURN_NS;
	turns->began_ns = now;
	turns->ran_ns = 0;
	if (turns->searches) {
		begin_search(turns);
		return;
	}
	spare -= keeps_unseen ? unseen : 0;
	for (size_t i = 0; i < count; i++) {
		struct cyc_raiser *raiser = &turns->raisers.items[(first + i) % count];
		const bool keeps = keeps_unseen && is_unseen(raiser);

		raiser->is_armed = wants_more(turns, raiser) && !is_unlikely(raiser) && (keeps || spare);
		if (raiser->is_armed && !keeps) {
			spare--;
			turns->next = (first + i + 1) % count;
		}
	}
	for (size_t i = 0; i < count && spare; i++) {
		struct cyc_raiser *raiser = &turns->raisers.items[i];

		if (wants_more(turns, raiser) && is_unlikely(raiser)) {
			raiser->is_armed = true;
			spare--;
		}
	}
}

int cyc_turns_start(struct cyc_turns *turns, const struct cyc_target *target, struct cyc_error *err)
{
	bool any = false;

	turns->breakpoints = cyc_breakpoints_free(target);
	for (size_t i = 0; i < turns->raisers.count; i++) {
		struct cyc_raiser *raiser = &turns->raisers.items[i];

		raiser->is_reachable = cyc_trap_is_breakable(target, raiser->write.address);
		any |= raiser->is_reachable;
	}
	if (!any)
		return cyc_fail(
			err, CYC_UNSUPPORTED, "%s",
			turns->breakpoints
				? "this core's breakpoints do not reach the code that masks interrupts"
				: "no breakpoint is free; remove those of your debugger");
	begin_turn(turns);
	return 0;
}

struct cyc_trap_set cyc_turns_traps(const struct cyc_turns *turns)
{
	struct cyc_trap_set set = { 0 };

	for (size_t i = 0; i < turns->raisers.count; i++)
		if (turns->raisers.items[i].is_armed && wants_more(turns, &turns->raisers.items[i]))
			set.addresses[set.count++] = turns->raisers.items[i].write.address;
	return set;
}

void cyc_turns_take_run(struct cyc_turns *turns, uint64_t ns)
{
	for (size_t i = 0; i < turns->raisers.count; i++) {
		struct cyc_raiser *raiser = &turns->raisers.items[i];

		raiser->was_watched |= raiser->is_armed;
		raiser->was_left_out |= !raiser->is_armed;
	}
	turns->ran_ns += ns;
	if (turns->ran_ns >= TURN_NS)
		begin_turn(turns);
}

void cyc_turns_take_gap(struct cyc_turns *turns)
{
	for (size_t i = 0; i < turns->raisers.count; i++)
		turns->raisers.items[i].was_left_out = true;
}

void cyc_turns_take_hit(const struct cyc_turns *turns, struct cyc_raiser *raiser)
{
	raiser->is_armed &= ++raiser->hits < HITS_PER_TURN && wants_more(turns, raiser);
}

bool cyc_turns_went_round(const struct cyc_turns *turns)
{
	for (size_t i = 0; i < turns->raisers.count; i++) {
		const struct cyc_raiser *raiser = &turns->raisers.items[i];

		if (wants_more(turns, raiser) && !raiser->had_turn)
			return false;
	}
	return true;
}

bool cyc_turns_have_enough(const struct cyc_turns *turns)
{
	for (size_t i = 0; i < turns->raisers.count; i++) {
		const struct cyc_raiser *raiser = &turns->raisers.items[i];

		if (wants_more(turns, raiser) && !raiser->has_callers &&
		    (raiser->write.effect == CYC_MASK_RAISES || raiser->stretches || !raiser->ran))
			return false;
	}
	return true;
}
