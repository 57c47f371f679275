/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_MEASURE_TREE_CODE_H
#define CYC_MEASURE_TREE_CODE_H

/* The code that calls run through, decoded once, and where the core must stop next in it. It touches no
 * target. */

#include "base/array.h"
#include "base/map.h"
#include "image/code/instruction.h"
#include "image/source.h"

/* A function, or one inlined copy of a function. */
struct cyc_code_scope {
	struct cyc_source source; /* with the first of its lines that was met */
	uint32_t parent;
	uint32_t depth; /* 0 for a function */
	bool returns_elsewhere;
};

struct cyc_code_place {
	struct cyc_instruction instruction;
	const struct cyc_function *function; /* NULL outside all; it then has no scope */
	uint32_t scope;
	uint64_t search; /* the last that came here */
};

/* Set the first, and zero the rest. */
struct cyc_code {
	struct cyc_image *image;
	bool failed; /* memory ran out */
	CYC_ARRAY(struct cyc_code_scope) scopes;
	CYC_ARRAY(struct cyc_code_place) places;
	struct cyc_map scope_numbers, place_numbers; /* indexes, plus 1 */
	uint64_t searches;
};

struct cyc_code_place cyc_code_at(struct cyc_code *code, uint32_t address);

/* The scope itself, or the one around it that is so many levels inside the function. */
uint32_t cyc_code_outer_scope(const struct cyc_code *code, uint32_t scope, uint32_t depth);

void cyc_code_release(struct cyc_code *code);

#define CYC_MAX_EDGES 64

/* The addresses at which the core must stop; or else it must make a single step. */
struct cyc_edges {
	bool steps;
	uint32_t addresses[CYC_MAX_EDGES];
	size_t count;
};

/* Whether breakpoints can be set on all of these addresses together. */
struct cyc_breakpoint_room {
	bool (*fits)(void *context, const uint32_t *addresses, size_t count);
	void *context;
};

/* Where control can first leave the scope that it is in at pc: by a call, by a return, or over the edge of an
 * inlined function up to max_depth. If those places are too many, it gives some on the way to them.
 * return_address is 0 if a return needs no breakpoint. */
struct cyc_edges cyc_code_edges(struct cyc_code *code, uint32_t pc, uint32_t max_depth,
				uint32_t return_address, const struct cyc_breakpoint_room *room);

#endif
