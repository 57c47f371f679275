/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "measure/calls/swo/slots.h"

#include "base/array.h"

#define PATIENT_ROUNDS 5
#define FORGIVING_ROUNDS 64

static bool is_watched(const struct cyc_slots *slots, const struct cyc_slot *slot)
{
	for (size_t i = 0; i < slots->comparators; i++)
		if (slots->watched[i] == slot)
			return true;
	return false;
}

void cyc_slots_sight(struct cyc_slots *slots, uint32_t address)
{
	struct cyc_slot *spare = slots->count < CYC_MAX_SLOTS ? &slots->items[slots->count] : NULL;

	for (struct cyc_slot *slot = slots->items; slot < slots->items + slots->count; slot++) {
		if (slot->address == address) {
			slot->sightings++;
			return;
		}
		/* When there is no room, one that was tried in vain makes way. */
		if (slots->count == CYC_MAX_SLOTS && slot->round && slot->yield <= 0 && !slot->is_kept &&
		    !is_watched(slots, slot) && (!spare || slot->round < spare->round))
			spare = slot;
	}
	if (!spare)
		return;
	*spare = (struct cyc_slot){ .address = address, .sightings = 1 };
	slots->count += slots->count < CYC_MAX_SLOTS;
}

bool cyc_slots_are_on_trial(const struct cyc_slots *slots)
{
	for (size_t i = 0; i < slots->comparators; i++)
		if (slots->watched[i] && !slots->watched[i]->is_kept)
			return true;
	return false;
}

static void judge(struct cyc_slots *slots, const struct cyc_frame_slot *outcomes, double cycles,
		  bool is_lossy)
{
	size_t tried = 0, kept = 0;
	double total = 0;

	for (size_t i = 0; i < slots->comparators; i++) {
		total += slots->watched[i] ? (double)outcomes[i].calls / cycles : 0;
		kept += slots->watched[i] && slots->watched[i]->is_kept;
		tried += slots->watched[i] && !slots->watched[i]->is_kept;
	}

	const bool has_helped = !is_lossy || total > (kept ? slots->kept_yield : 0);

	slots->tries_singly = is_lossy && tried;
	for (size_t i = 0; i < slots->comparators; i++) {
		struct cyc_slot *slot = slots->watched[i];

		if (!slot)
			continue;

		const bool is_first_trial = !slot->round && slots->is_frequent && !slots->has_settled;

		slot->idle_rounds = outcomes[i].pushes || outcomes[i].is_open ? 0 : slot->idle_rounds + 1;
		if (slot->is_kept) {
			slot->is_kept = slot->idle_rounds < PATIENT_ROUNDS;
		} else if (!is_lossy || tried == 1 || outcomes[i].calls) {
			slot->is_kept =
				!is_first_trial && (outcomes[i].is_open || (outcomes[i].calls && has_helped));
			slot->is_noisy = is_lossy && !slot->is_kept && !(is_first_trial && outcomes[i].calls);
		} else {
			continue;
		}
		slot->yield = (double)outcomes[i].calls / cycles;
		slot->round = slots->round;
	}
	if (has_helped || !tried)
		slots->kept_yield = total;
}

static bool is_better(const struct cyc_slot *slot, const struct cyc_slot *than)
{
	if (!than || slot->yield != than->yield)
		return !than || slot->yield > than->yield;
	return slot->round != than->round ? slot->round < than->round : slot->sightings > than->sightings;
}

static struct cyc_slot *best_spare(struct cyc_slots *slots, bool untried_only)
{
	struct cyc_slot *best = NULL;

	for (struct cyc_slot *slot = slots->items; slot < slots->items + slots->count; slot++)
		if (!slot->is_noisy && !is_watched(slots, slot) && !(untried_only && slot->round) &&
		    is_better(slot, best))
			best = slot;
	return best;
}

/* Kept slots stay on their comparators. */
static void choose(struct cyc_slots *slots)
{
	const bool searches = slots->is_frequent && !slots->has_settled;
	size_t kept = 0;

	for (size_t i = 0; i < slots->comparators; i++) {
		slots->watched[i] =
			slots->watched[i] && slots->watched[i]->is_kept ? slots->watched[i] : NULL;
		kept += slots->watched[i] != NULL;
	}
	if (searches && !kept && (slots->watched[0] = best_spare(slots, true)))
		return;
	if (slots->round % FORGIVING_ROUNDS == 0 || (!kept && !best_spare(slots, false)))
		for (size_t i = 0; i < slots->count; i++)
			slots->items[i].is_noisy = false;
	for (size_t i = 0; i < slots->comparators; i++) {
		if (slots->watched[i] || !(slots->watched[i] = best_spare(slots, false)))
			continue;
		if (searches && slots->watched[i]->yield > 0)
			return;
		if (slots->tries_singly)
			break;
	}
	slots->has_settled |= kept || !slots->is_frequent;
}

void cyc_slots_next_round(struct cyc_slots *slots, const struct cyc_frame_slot *outcomes, uint64_t cycles,
			  bool is_lossy)
{
	slots->round++;
	judge(slots, outcomes, (double)CYC_MAX(cycles, 1), is_lossy);
	choose(slots);
}
