/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Who calls whom in an image. Private to this folder. */
#ifndef CYC_IMAGE_CODE_CALLS_H
#define CYC_IMAGE_CODE_CALLS_H

#include "image/code/flow.h"
#include "image/internal.h"

enum cyc_edge_kind {
	CYC_EDGE_CALL,
	CYC_EDGE_BRANCH,
	CYC_EDGE_INDIRECT, /* a call or a jump through a register */
	CYC_EDGE_ADDRESS,  /* adr */
	CYC_EDGE_LOW_HALF, /* movw, where target is its constant */
};

struct cyc_edge {
	uint32_t address;
	uint32_t target;
	enum cyc_edge_kind kind;
	bool conditional;
};

/* Every instruction that leads somewhere, in order of address. */
struct cyc_call_graph {
	CYC_ARRAY(struct cyc_edge) edges;
	bool *falls_off;         /* by function */
	bool *is_taken;          /* by function; made on first use */
	bool computes_addresses; /* position-independent code adds the PC to constants */
};

/* Made on first use; NULL when memory runs out. The other functions here need it made. */
const struct cyc_call_graph *cyc_call_graph_of(struct cyc_image *image);

/* The index of the first edge from a function. */
size_t cyc_call_graph_first(const struct cyc_call_graph *graph, const struct cyc_function *function);

/* Whether a pointer to the function may exist. */
bool cyc_call_graph_is_taken(struct cyc_image *image, const struct cyc_function *function);

/* How the function may be entered other than by an edge, or NULL. */
const char *cyc_call_graph_hidden_entry(struct cyc_image *image, const struct cyc_function *function);

/* Whether control can run past the function's last instruction, into what follows. */
bool cyc_flow_falls_off(const struct cyc_image *image, const struct cyc_function *function);

#endif
