/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_MEASURE_TREE_WALKER_H
#define CYC_MEASURE_TREE_WALKER_H

/* Follows one call through its callees: stops go in, and a tree comes out. It touches no target.
 *
 * It says where the core must stop so that all cycles between two stops belong to one node. Further stops do
 * no harm, wherever they are. Only the call's own code may run between two stops. */

#include "measure/tree/code.h"
#include "result/tree.h"
#include "target/stops/overhead.h"
#include "target/stops/stop.h"

/* What the walkers of one job share. Set code.image and the next three, and zero the rest. */
struct cyc_walks {
	struct cyc_code code;
	uint32_t depth;       /* of the deepest node that is wanted; 0 for all */
	uint64_t max_stops;   /* in one function and its callees, before it is folded */
	bool has_svc_handler; /* one in instruction RAM may lie at 0 */
	uint32_t svc_handler;
	/* The functions that have taken more, by address. Later calls give up on them early. */
	struct cyc_map heavy;
	bool lost_track; /* of some call, whose root was then folded */
};

void cyc_walks_release(struct cyc_walks *walks);

struct cyc_walker;

/* At the call's first stop. With is_inlined, name is that of a function that is inlined there. NULL when
 * memory runs out. */
struct cyc_walker *cyc_walker_new(struct cyc_walks *walks, const char *name, bool is_inlined,
				  const struct cyc_stop *stop);
void cyc_walker_free(struct cyc_walker *walker);

/* own is the call's own time up to this stop. A stop that adds nothing to it is not the call's. */
void cyc_walker_take(struct cyc_walker *walker, const struct cyc_stop *stop, struct cyc_span own);

/* The caller sees to a stop at the end of the whole call. */
struct cyc_edges cyc_walker_plan(struct cyc_walker *walker, const struct cyc_breakpoint_room *room);

/* If those edges are only the return from a callee: the edges that will follow it. Else a step. */
struct cyc_edges cyc_walker_plan_ahead(struct cyc_walker *walker, const struct cyc_edges *edges,
				       const struct cyc_breakpoint_room *room);

/* While the call runs with interrupts on, other code may come to the same addresses. Only a return is told
 * from that, by its stack pointer. So a wait lasts until the function that waits has returned.
 *
 * The first gives the address of that return; 0 if it ends the whole call. The second says whether the stop
 * is that return, which it then takes. The third ends the wait there; own includes the wait from now on. */
uint32_t cyc_walker_plan_wait(struct cyc_walker *walker);
bool cyc_walker_take_return(struct cyc_walker *walker, const struct cyc_stop *stop);
void cyc_walker_end_wait(struct cyc_walker *walker, const struct cyc_stop *stop, struct cyc_span own);

/* It was found waiting only after up to so many cycles, which go to the wait if they had no callee. */
void cyc_walker_backdate_wait(struct cyc_walker *walker, uint64_t cycles);

struct cyc_walk_end {
	struct cyc_span own;
	uint64_t cycles; /* the call's figure */
	bool is_free;    /* since the last stop that was taken, it has run with interrupts on */
	bool was_free;   /* at any time */
	bool waited;
};

/* Gives the call's tree, to be released. False when memory ran out, now or before. */
bool cyc_walker_finish(struct cyc_walker *walker, const struct cyc_walk_end *end,
		       const struct cyc_overhead *overhead, struct cyc_tree *tree);

#endif
