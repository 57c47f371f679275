/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "measure/tree/halted.h"

#include "base/units.h"
#include "firmware/vectors.h"
#include "measure/tree/collection.h"
#include "measure/tree/walker.h"
#include "target/comparators.h"

#include <stdlib.h>

/* About 40 MB at most. */
#define KEPT_NODES 200000
/* So that a recording that is cut off has trees. */
#define EMIT_EVERY_NS (2 * CYC_NS_PER_S)
/* Other tasks may come to the return that ends a wait so many times. */
#define MAX_FOREIGN_STOPS 200

/* A call is known by the time of its first stop. */
struct walk {
	uint64_t at_ns;
	struct cyc_walker *walker;
	struct cyc_span waits; /* those that are over */
	bool is_free;
	struct cyc_span freed_at; /* in elapsed time */
	uint64_t held_off;
	uint32_t foreign_stops;
	bool misses_return; /* so the wait lasts to the end of the call */
};

struct cyc_halted_trees {
	struct cyc_halt *halt;
	struct cyc_walks walks;
	struct walk open[CYC_MAX_OPEN_CALLS + CYC_HALT_UNREPORTED];
	size_t open_count;
	struct cyc_tree_collection collection;
	uint64_t emitted_ns;
	uint64_t waits, cut_short;
	bool has_read_vectors;
	bool failed; /* memory ran out */
};

static struct walk *walk_of(struct cyc_halted_trees *trees, const struct cyc_open_call *call)
{
	for (size_t i = 0; i < trees->open_count; i++)
		if (trees->open[i].at_ns == call->at_ns && trees->open[i].walker)
			return &trees->open[i];
	return NULL;
}

/* With the one that is under way. */
static struct cyc_span waits_of(const struct walk *walk, const struct cyc_open_call *call)
{
	struct cyc_span waits = walk->waits;

	if (walk->is_free) {
		waits.cycles += call->elapsed.cycles - walk->freed_at.cycles;
		waits.resumes += call->elapsed.resumes - walk->freed_at.resumes;
	}
	return waits;
}

static struct cyc_span time_of(const struct walk *walk, const struct cyc_open_call *call)
{
	struct cyc_span time = waits_of(walk, call);

	cyc_span_add(&time, call->own);
	return time;
}

static bool awaits_figure(const struct cyc_halt *halt, uint64_t at_ns)
{
	for (size_t i = 0; i < halt->tracker.count; i++)
		if (halt->tracker.calls[i].at_ns == at_ns)
			return true;
	for (size_t i = 0; i < halt->unreported_count; i++)
		if (halt->unreported[i].call.at_ns == at_ns)
			return true;
	return false;
}

/* Not at the start of the job, which may come before the boot. */
static int find_svc_handler(struct cyc_halted_trees *trees, struct cyc_error *err)
{
	struct cyc_vectors vectors;
	const int status = cyc_vectors_read(trees->halt->job->target, &vectors, err);

	trees->walks.has_svc_handler = !status && vectors.has_handler[CYC_EXCEPTION_SVCALL];
	trees->walks.svc_handler = vectors.handlers[CYC_EXCEPTION_SVCALL];
	trees->has_read_vectors = !status;
	return status;
}

static void take_free_stop(struct cyc_halt *halt, struct walk *walk, struct cyc_open_call *call,
			   const struct cyc_stop *stop)
{
	if (walk->misses_return || stop->pc != cyc_walker_plan_wait(walk->walker))
		return;
	if (!cyc_walker_take_return(walk->walker, stop)) {
		walk->misses_return = ++walk->foreign_stops > MAX_FOREIGN_STOPS;
	} else if (cyc_tracker_hold_again(&halt->tracker, call)) {
		cyc_walker_end_wait(walk->walker, stop, time_of(walk, call));
		walk->waits = waits_of(walk, call);
		walk->is_free = false;
		/* The next wait may begin right here. */
		cyc_waits_take(&halt->waits, stop);
	}
}

static void follow(struct cyc_halt *halt, struct walk *walk, struct cyc_open_call *call,
		   const struct cyc_stop *stop)
{
	if (walk->is_free)
		take_free_stop(halt, walk, call, stop);
	else
		cyc_walker_take(walk->walker, stop, time_of(walk, call));
	if (call->state == CYC_CALL_FREE && !walk->is_free) {
		cyc_walker_backdate_wait(walk->walker, call->held_off - walk->held_off);
		walk->held_off = call->held_off;
		walk->is_free = true;
		walk->freed_at = call->elapsed;
		walk->foreign_stops = 0;
	}
}

static int take_stop(void *context, const struct cyc_stop *stop, struct cyc_error *err)
{
	struct cyc_halted_trees *trees = context;
	struct cyc_tracker *tracker = &trees->halt->tracker;

	for (size_t i = trees->open_count; i-- > 0;) {
		if (!awaits_figure(trees->halt, trees->open[i].at_ns)) {
			cyc_walker_free(trees->open[i].walker);
			trees->open[i] = trees->open[--trees->open_count];
		}
	}
	for (size_t i = 0; stop->halted && i < tracker->count; i++) {
		struct cyc_open_call *call = &tracker->calls[i];

		if (call->counts && !walk_of(trees, call) && !trees->failed) {
			struct cyc_walker *walker =
				cyc_walker_new(&trees->walks, trees->halt->sites.items[0].code.site.name,
					       call->site->site.is_inlined, stop);

			trees->open[trees->open_count++] =
				(struct walk){ .at_ns = call->at_ns, .walker = walker };
			trees->failed |= !walker;
		}

		struct walk *walk = walk_of(trees, call);

		if (walk)
			follow(trees->halt, walk, call, stop);
	}
	if (trees->failed)
		return cyc_fail_memory(err);
	return trees->open_count && !trees->has_read_vectors ? find_svc_handler(trees, err) : 0;
}

struct room {
	const struct cyc_stops *stops;
	const struct cyc_trap_set *taken;
};

/* A watchpoint would stop the core too late. */
static bool fits(void *context, const uint32_t *addresses, size_t count)
{
	const struct room *room = context;
	struct cyc_trap_set set = *room->taken;

	for (size_t i = 0; i < count; i++)
		if (!cyc_trap_is_breakable(room->stops->target, addresses[i]))
			return false;
	return cyc_traps_add(&room->stops->traps, &set, addresses, count);
}

/* The core goes on from a return without waiting for the host, which saves half of the round trips. It must
 * not pass a request for an interrupt, or a place that the halt method watches. */
static struct cyc_pass plan_pass(const struct cyc_stops *stops, const struct cyc_move *move, uint32_t back,
				 const struct cyc_edges *onward)
{
	struct cyc_pass pass = { .pc = back, .onward = move->traps };

	pass.wanted = !onward->steps && stops->target->link->info.waits_on_probe &&
		      !cyc_overhead_wants_step(&stops->overhead) && !move->traps.watches_system &&
		      cyc_traps_add(&stops->traps, &pass.onward, onward->addresses, onward->count) &&
		      !cyc_trap_set_has(&pass.onward, back);
	for (size_t i = 0; i < move->traps.count; i++)
		pass.wanted &= cyc_trap_is_breakable(stops->target, move->traps.addresses[i]);
	return pass.wanted ? pass : (struct cyc_pass){ 0 };
}

static void plan_waits(struct cyc_halted_trees *trees, struct cyc_move *move)
{
	const struct cyc_stops *stops = &trees->halt->stops;

	for (struct walk *walk = trees->open; walk < trees->open + trees->open_count; walk++) {
		const uint32_t back = walk->is_free ? cyc_walker_plan_wait(walk->walker) : 0;

		if (back && !walk->misses_return)
			walk->misses_return = !cyc_trap_is_breakable(stops->target, back) ||
					      !cyc_traps_add(&stops->traps, &move->traps, &back, 1);
	}
}

static void plan_move(void *context, struct cyc_move *move)
{
	struct cyc_halted_trees *trees = context;
	const struct cyc_stops *stops = &trees->halt->stops;
	const struct cyc_open_call *call = cyc_tracker_top(&trees->halt->tracker, CYC_CALL_HELD);
	const struct walk *walk = call ? walk_of(trees, call) : NULL;
	const struct cyc_breakpoint_room room = { fits, &(struct room){ stops, &move->traps } };

	if (!call)
		plan_waits(trees, move);
	if (!walk)
		return;

	const struct cyc_edges edges = cyc_walker_plan(walk->walker, &room);
	const struct cyc_edges onward = cyc_walker_plan_ahead(walk->walker, &edges, &room);

	move->pass = plan_pass(stops, move, edges.addresses[0], &onward);
	if (edges.steps)
		move->motion = CYC_MOVE_STEP;
	else
		cyc_traps_add(&stops->traps, &move->traps, edges.addresses, edges.count);
}

int cyc_halted_trees_new(struct cyc_halt *halt, struct cyc_halted_trees **made, struct cyc_error *err)
{
	const struct cyc_job *job = halt->job;
	const struct cyc_site *site = &halt->sites.items[0].code.site;
	struct cyc_halted_trees *trees = *made = calloc(1, sizeof(*trees));

	if (!trees)
		return cyc_fail_memory(err);
	if (job->request.duration_ns)
		return cyc_fail(err, CYC_INVALID,
				"a time is for a tree without halts; give a number of calls");
	if (!cyc_image_function_at(job->image, site->from))
		return cyc_fail(err, CYC_INVALID, "the image has no function at %s", site->name);
	if (!cyc_breakpoint_reaches(job->target, site->from))
		return cyc_fail(err, CYC_UNSUPPORTED,
				"no breakpoint of this core reaches %s, which runs from RAM; ask for the "
				"tree of its caller",
				site->name);
	trees->halt = halt;
	trees->walks = (struct cyc_walks){ .code.image = job->image,
					   .depth = (uint32_t)job->request.measure.depth,
					   .max_stops = job->request.measure.max_stops };
	trees->collection.room = KEPT_NODES;
	halt->observer = (struct cyc_halt_observer){ take_stop, plan_move, trees };
	return 0;
}

void cyc_halted_trees_free(struct cyc_halted_trees *trees)
{
	if (!trees)
		return;
	for (size_t i = 0; i < trees->open_count; i++)
		cyc_walker_free(trees->open[i].walker);
	cyc_walks_release(&trees->walks);
	cyc_tree_collection_release(&trees->collection);
	free(trees);
}

static void emit(struct cyc_halted_trees *trees)
{
	struct cyc_trees views;

	if (!trees->collection.calls || trees->failed)
		return;
	trees->failed = !cyc_tree_collection_sum_up(&trees->collection, &views);
	if (!trees->failed)
		cyc_job_emit(trees->halt->job,
			     (struct cyc_event){ .kind = CYC_EVENT_TREES, .trees = { 0, &views } });
	cyc_trees_release(&views);
	trees->emitted_ns = cyc_clock_now();
}

void cyc_halted_trees_take_call(struct cyc_halted_trees *trees, const struct cyc_open_call *call,
				struct cyc_call figure)
{
	const struct walk *walk = walk_of(trees, call);
	const struct cyc_walk_end end = { .own = walk ? time_of(walk, call) : call->own,
					  .cycles = figure.cycles,
					  .is_free = walk && walk->is_free,
					  .was_free = call->release,
					  .waited = figure.waited };
	struct cyc_tree tree = { 0 };

	trees->waits += figure.waited;
	trees->cut_short += call->release && !figure.waited;
	if (walk && cyc_walker_finish(walk->walker, &end, &trees->halt->stops.overhead, &tree)) {
		trees->failed |= !cyc_tree_collection_add(&trees->collection, &tree);
	} else {
		cyc_tree_release(&tree);
		trees->failed = true;
	}
	if (cyc_clock_now() - trees->emitted_ns > EMIT_EVERY_NS)
		emit(trees);
}

void cyc_halted_trees_report(struct cyc_halted_trees *trees)
{
	struct cyc_job *job = trees->halt->job;
	const char *name = trees->halt->sites.items[0].code.site.name;
	const struct cyc_map *heavy = &trees->walks.heavy;

	emit(trees);
	for (size_t i = 0; i < heavy->size; i++)
		cyc_job_notice(
			job, CYC_NOTICE_NOTE,
			"%s makes too many calls to follow with %s stops, so it is folded: its self cycles "
			"include its callees; --max-stops raises the limit",
			cyc_image_function_at(job->image, (uint32_t)heavy->entries[i].key)->name,
			cyc_format_count(trees->walks.max_stops).text);
	if (trees->walks.lost_track)
		cyc_job_notice(
			job, CYC_NOTICE_NOTE,
			"%s: a callee did not return to its caller, or a fault came, so that call is folded: "
			"its total is right, and it shows no callees",
			name);
	if (trees->waits)
		cyc_job_notice(
			job, CYC_NOTICE_NOTE,
			"%s waited for an interrupt in %s of the calls. A wait and the rest of the function "
			"that waits are one node, in elapsed time",
			name, cyc_format_count(trees->waits).text);
	if (trees->cut_short)
		cyc_job_notice(
			job, CYC_NOTICE_NOTE,
			"%s: interrupts could not be held off to the end of %s of the calls, so the rest of "
			"each is the node [not followed]",
			name, cyc_format_count(trees->cut_short).text);
	if (trees->failed)
		cyc_job_notice(job, CYC_NOTICE_INCOMPLETE, "%s: there was not enough memory for its trees",
			       name);
}
