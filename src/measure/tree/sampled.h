/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_MEASURE_TREE_SAMPLED_H
#define CYC_MEASURE_TREE_SAMPLED_H

/* A handler's tree without a halt: it samples the PC, in turns with the job that times the handler. */

#include "firmware/vectors.h"
#include "job/ops.h"

struct cyc_sampled_tree;

/* Free it even after a failure. */
int cyc_sampled_tree_new(struct cyc_job *job, const struct cyc_vectors *vectors, uint32_t exception,
			 struct cyc_sampled_tree **made, struct cyc_error *err);
void cyc_sampled_tree_free(struct cyc_sampled_tree *tree);

/* Leaves no batch in flight. */
int cyc_sampled_tree_step(struct cyc_sampled_tree *tree, uint64_t deadline_ns, struct cyc_error *err);

/* For each series of the handler, with the period last; the tree is then emitted for timing 0. */
void cyc_sampled_tree_take_estimate(struct cyc_sampled_tree *tree, enum cyc_irq_series series,
				    const struct cyc_estimate *estimate);

#endif
