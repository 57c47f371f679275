/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "measure/masked/stretches.h"

#include "target/comparators.h"

#define LEVEL_PRIMASK 256
#define LEVEL_FAULTMASK 257
/* Interrupts above BASEPRI are kept out, since a halt makes them come more often than in real life. But a
 * stretch that outlasts so many runs, each of a millisecond or more, may be waiting for one. */
#define MAX_HELD_RUNS 16
/* What WFI itself may take, and waking from it. */
#define SLEEP_CYCLES 16

/* The more interrupts are masked, the higher. */
static uint32_t level_of(const struct cyc_stop *stop)
{
	const uint32_t basepri = (stop->special & SPECIAL_BASEPRI) >> 8;

	if (stop->special & SPECIAL_FAULTMASK)
		return LEVEL_FAULTMASK;
	if (stop->special & SPECIAL_PRIMASK)
		return LEVEL_PRIMASK;
	return basepri ? LEVEL_PRIMASK - basepri : 0;
}

static void close_one(struct cyc_stretches *stretches, enum cyc_drop_cause cause)
{
	struct cyc_stretch *stretch = &stretches->open[--stretches->count];

	stretch->cause = cause;
	stretches->finish(stretches->context, stretch);
}

void cyc_stretches_drop(struct cyc_stretches *stretches, enum cyc_drop_cause cause)
{
	while (stretches->count)
		close_one(stretches, cause);
	stretches->wakes_at = 0;
}

static enum cyc_drop_cause cause_of(enum cyc_stop_loss loss)
{
	static const enum cyc_drop_cause causes[] = {
		[CYC_LOSS_RESET] = CYC_DROP_RESET,        [CYC_LOSS_COUNTER] = CYC_DROP_COUNTER_CHANGED,
		[CYC_LOSS_STALL] = CYC_DROP_HOST_STALLED, [CYC_LOSS_LINK] = CYC_DROP_LINK,
		[CYC_LOSS_TRACK] = CYC_DROP_UNPAIRED,
	};

	return causes[loss];
}

/* Where no breakpoint reaches, the core is stepped. So it is until steps have shown what a stop costs. */
static struct cyc_mask_way choose_way(const struct cyc_stretches *stretches)
{
	const struct cyc_stops *stops = stretches->stops;

	if (stretches->wakes_at)
		return (struct cyc_mask_way){ CYC_MASK_WAY_SLEEP, { stretches->wakes_at }, 1 };

	struct cyc_mask_way way =
		cyc_masks_way(stretches->masks, stretches->known.pc, cyc_breakpoints_free(stops->target));
	bool steps = !stretches->count || cyc_overhead_wants_step(&stops->overhead);

	for (size_t i = 0; i < way.count; i++)
		steps |= !cyc_trap_is_breakable(stops->target, way.stops[i]);
	if (steps && way.kind == CYC_MASK_WAY_RUN && stops->stop.halted)
		way = (struct cyc_mask_way){ .kind = CYC_MASK_WAY_STEP };
	return way;
}

static bool holds_interrupts(const struct cyc_stretches *stretches)
{
	/* SysTick's wraps can be counted only in short runs. */
	if (level_of(&stretches->known) >= LEVEL_PRIMASK)
		return stretches->stops->counter.kind == CYC_COUNTER_SYSTICK;
	return stretches->held_runs < MAX_HELD_RUNS &&
	       !cyc_map_get(&stretches->waiters, stretches->open[0].place);
}

/* When the function of a place returns with the mask raised, it was a helper, and its caller is the place. */
static void take_return(struct cyc_stretches *stretches, const struct cyc_stop *stop)
{
	const struct cyc_image *image = stretches->masks->image;
	const struct cyc_function *function = cyc_image_function_at(image, stop->pc - 2);

	if (!function || stop->pc == stretches->known.pc + 2 ||
	    stop->pc == function->address + function->size ||
	    cyc_function_holds(function, stretches->known.pc) ||
	    cyc_stop_exception(stop) != cyc_stop_exception(&stretches->known))
		return;
	for (struct cyc_stretch *stretch = stretches->open; stretch < stretches->open + stretches->count;
	     stretch++) {
		if (stop->sp >= stretch->sp && !cyc_function_holds(function, stretch->place)) {
			stretch->place = stop->pc - 2;
			stretch->sp = stop->sp;
		}
	}
}

static void take_time(struct cyc_stretches *stretches, const struct cyc_stop *stop,
		      enum cyc_mask_way_kind kind)
{
	for (struct cyc_stretch *stretch = stretches->open; stretch < stretches->open + stretches->count;
	     stretch++) {
		if (kind == CYC_MASK_WAY_SLEEP) {
			stretch->span.more += stop->halted ? SLEEP_CYCLES : 0;
			stretch->slept = true;
			continue;
		}
		cyc_span_add(&stretch->span, stop->span);
		cyc_span_add(&stretch->span, stop->aside);
		stretch->interrupted |= kind == CYC_MASK_WAY_RUN && stop->took_exception;
	}
}

static void take_stop(struct cyc_stretches *stretches, const struct cyc_stop *stop,
		      enum cyc_mask_way_kind kind)
{
	const struct cyc_stop *before = &stretches->known;
	const bool was_step = kind == CYC_MASK_WAY_STEP || kind == CYC_MASK_WAY_RETURN;
	const uint32_t level = level_of(stop);

	if (stop->loss || stop->preempted)
		cyc_stretches_drop(stretches, stop->loss ? cause_of(stop->loss) : CYC_DROP_INTERRUPTED);
	/* Its wait has been drawn out. The next stretches of that place get their interrupts at once. */
	if (stretches->count && stretches->held_runs >= MAX_HELD_RUNS && stop->took_exception) {
		cyc_map_add(&stretches->waiters, stretches->open[0].place, 1);
		cyc_stretches_drop(stretches, CYC_DROP_INTERRUPTED);
	}
	stretches->held_runs += stop->masked && stop->requested && level < LEVEL_PRIMASK;
	take_time(stretches, stop, kind);
	if (!stop->halted && was_step)
		cyc_stretches_drop(stretches, CYC_DROP_UNPAIRED);
	if (!stop->halted)
		return;
	if (stop->pc == stretches->wakes_at)
		stretches->wakes_at = 0;
	/* A mask that fell during a run fell at an unknown time. */
	while (stretches->count && level <= stretches->open[stretches->count - 1].level_before)
		close_one(stretches, was_step ? CYC_DROP_CAUSE_COUNT : CYC_DROP_UNPAIRED);
	if (kind == CYC_MASK_WAY_RETURN)
		take_return(stretches, stop);
	if (was_step && level > level_of(before) && stretches->count < CYC_MAX_NESTED_STRETCHES) {
		if (!stretches->count)
			stretches->stop_count = stretches->held_runs = 0;
		stretches->open[stretches->count++] = (struct cyc_stretch){ .raised_at = before->pc,
									    .returns_to = before->lr & ~1U,
									    .place = before->pc,
									    .sp = before->sp,
									    .level_before = level_of(before),
									    .at_ns = stop->at_ns };
	}
	if (!stop->requested && ++stretches->stop_count > CYC_MAX_STRETCH_STOPS)
		cyc_stretches_drop(stretches, CYC_DROP_UNWATCHED);
	stretches->wakes_at = stretches->count ? stretches->wakes_at : 0;
}

int cyc_stretches_advance(struct cyc_stretches *stretches, struct cyc_error *err)
{
	struct cyc_stops *stops = stretches->stops;

	if (stops->stop.halted)
		stretches->known = stops->stop;

	const struct cyc_mask_way way = choose_way(stretches);
	const bool runs = way.kind == CYC_MASK_WAY_RUN || way.kind == CYC_MASK_WAY_SLEEP;
	struct cyc_move move = {
		.motion = runs ? CYC_MOVE_RUN : CYC_MOVE_STEP,
		.traps.guards_counter = true,
		.masked = way.kind == CYC_MASK_WAY_RUN && stops->stop.halted && holds_interrupts(stretches),
		.needs_cycles = way.kind == CYC_MASK_WAY_RUN,
	};

	if (!cyc_traps_add(&stops->traps, &move.traps, way.stops, way.count) ||
	    (way.kind == CYC_MASK_WAY_SLEEP && !cyc_trap_is_breakable(stops->target, way.stops[0]))) {
		cyc_stretches_drop(stretches, CYC_DROP_UNWATCHED);
		return 0;
	}
	stretches->wakes_at = way.kind == CYC_MASK_WAY_SLEEP ? way.stops[0] : 0;

	const int status = cyc_stops_move(stops, &move, err);

	if (!status)
		take_stop(stretches, &stops->stop, way.kind);
	return status;
}
