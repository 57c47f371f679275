/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_MEASURE_TREE_HALTED_H
#define CYC_MEASURE_TREE_HALTED_H

/* Trees by halts: it observes the halt method, and gives each call of its first site a walker. */

#include "measure/calls/halt/halt.h"

struct cyc_halted_trees;

/* Before cyc_halt_start(). */
int cyc_halted_trees_new(struct cyc_halt *halt, struct cyc_halted_trees **made, struct cyc_error *err);
void cyc_halted_trees_free(struct cyc_halted_trees *trees);

/* The halt method has given a figure for a call, and the timing has been declared. */
void cyc_halted_trees_take_call(struct cyc_halted_trees *trees, const struct cyc_open_call *call,
				struct cyc_call figure);

/* Emits the trees, and says what they lack. */
void cyc_halted_trees_report(struct cyc_halted_trees *trees);

#endif
